<?xml version="1.0" encoding="UTF-8"?>
<Mpeg7 xmlns="urn:mpeg:mpeg7:schema:2004" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
 <DescriptionMetadata>
  <Version>4</Version>
  <Instrument>
   <Tool><Name>mp7gen 0.3.0</Name></Tool>
   <Setting name="motion-detail" value="0.05"/>
   <Setting name="scene-detail" value="1.0"/>
   <Setting name="scene-gap" value="30.0"/>
   <Setting name="every-frame" value="true"/>
   <Setting name="shots" value="network"/>
   <Setting name="captions-version" value="1"/>
   <Setting name="chapters-version" value="1"/>
  </Instrument>
  <Instrument>
   <Tool href="urn:x-mp7gen:maker:baseline"><Name>baseline</Name></Tool>
   <Setting name="shots" value="MCxzaG90LTEsLAozLHNob3QtMixjdXQsMS4wCjYsc2hvdC0zLGN1dCwxLjAKMjc4LzI1LHNob3QtNCxkaXNzb2x2ZSwxLjAsMjcxLzI1LDI4Ni8yNQ=="/>
   <Setting name="scenes" value="MCxzY2VuZS0xLCw="/>
   <Setting name="digests" value="98a6906018 23f06d3cee 7ebbbd63e8 539d80badc a4bf381de1 66535b14b6 40ee7f3f62 07a24c1ec9 b2e3139436 8e8bfe77d4"/>
   <Setting name="scene-scores" value="MCwtaW5mCjMsLTAuMTYKNiwtMC43NgoyNzgvMjUsMS4xMw=="/>
  </Instrument>
 </DescriptionMetadata>
 <Description xsi:type="ContentEntityType">
  <MultimediaContent xsi:type="VideoType">
   <Video id="video" mediaTimeUnit="PT1N25F">
    <MediaInformation>
     <MediaProfile>
      <MediaFormat>
       <Content href="urn:mpeg:mpeg7:cs:ContentCS:2001:4.2"><Name>Video</Name></Content>
       <FileFormat href="urn:x-mp7gen:container:mov"><Name>mov</Name></FileFormat>
       <FileSize>319503</FileSize>
       <VisualCoding><Format href="urn:x-mp7gen:codec:h264"><Name>h264</Name></Format><Frame width="480" height="270" aspectRatio="1.7777777777777777" rate="25"/></VisualCoding>
      </MediaFormat>
      <MediaInstance>
       <InstanceIdentifier type="sha256" encoding="base16">549fd66a944b3ccc2196978e70d91ed2e6630d7c45cc7722d10323f1708f7fdd</InstanceIdentifier>
       <MediaLocator><MediaUri>specimens.mp4</MediaUri><StreamID>0</StreamID></MediaLocator>
      </MediaInstance>
     </MediaProfile>
    </MediaInformation>
    <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:video"/>
    <CreationInformation>
     <Creation>
      <Title></Title>
     </Creation>
     <RelatedMaterial>
      <MaterialType><Name>fingerprint</Name></MaterialType>
      <MediaLocator><InlineMedia type="application/x-mp7gen-fingerprint"><MediaData64>TTdGUAEAAAAAAAAAADgAAACnAoXBvwU0osImS8lWKUuvJUWcXSiT4aJbnL2nUXamp1IXWK0FDRGrNFEaq/DHNb4AKL8FNKLCC0vJVSlLryVF5F0ok+GiW5O9p1F2pqdSDgetBQ0RqzRRGqvtojWj4vLyvgAgywswyVYOS68lRZOuKJPholuTvadRdqanUg4HyAUNCKs0URqi7aI1ouGeoL3Zhu/dACB6DkuuekWTqyiT4aJSk72nUSimwlIOCK0FChGrNFEaou2iNaLhnp292Ybv3aPX4/IAKHoqk6spk+GiUpO9p1ElpsJSDgitBQoRqzRRGqLtojWi4Z6dvdmG792j1+/Xo/JR1gAoKJPholKTvadRKKbCUg4IyAgKEas0URqi7aI1ouKenb3Zhu/do9fv16Pyo7wC7wB4AChVkL2nUSWmp1IOB60FChGrNFEaou2iNaLinp292Ybv3abX79ej8qO8Au8AzQLvAHsAKAAlplYBDQetCAoRqzRRGqLtojWi4p6dvdmG8t2j1+/Xo/KjvAvvAJcL7wB7CtQAnwAoAA1VXwQAEas0URqi7aI1ouKenb3ZhvLdo9fv16Pyo7wL7wB8C+8AKgrvAIQK7yTwACgEAAirM1Eaou2iNaLinp292Yby3aPX79ej8qO8C+8AlwvvACoK8gCECu8k8BbodvAAGDMAEaLqojWi4oOdvdmG8t2j1+/Xo/KjvAvvAJcL7wAqCvIAhAryJPAxzXXwDegC8AAYmVE0otkonb3Za/Ldo9fv16Pyo7wL7wCXC+8AKgryAIQK8iTwMs115xDoAvAM6QWfABhSeXl2AAAAUU4zEGKgT4a8Tk+GYjAMEAQAAAAAAAAAAAkzAzVPT2s1T081NRUzDxkAWGx5eQwAAABRGRGnxTW8zsUavM7FDQRWAQAAAAAAAAAAAxFVYmu8s7xrvLOzDBBZCABQdXkoAwAAAL1iqtravOnp47Pg4NpVo21RAAAAAAAAAABVVr7Cxc7dxcXF4OBVp6RTAFB4eQ0BAAAA4cK/4erg7+zr3ebs6lK9G2wAAAAAAAAAAL5T4dra5uzj3ebs477Z2L4AUHl5VQAAAACQ4z+c7ezun/Ds7k7tbZAkGwEAAAABAAAA4Rvtmevr7ers6+3q4ZCQbABQeXltAAEAADBIMDRP8U9QoZ9PNU8kMAwJAQAAAAAAAABLCU5O8E6gn/BOT59IMDA/AFB5eSQAAAAAGTNhYjVPvGtQT2tiNQwQBAMAAAAAAAAAADMDGhpPazVQTxo1UBUQEBUAUHl5DAAAAFEIYafCGrzOxby8zsKzVVYBBAAAAAAAAABREKNis7zFs7y8s7NrEFkIEABIeSgEJAAAvQWn2dqq4ObjxeDm2sWjbVFSAAAAAAAAAKJWvsLCxd3gxeDdxaqnpFNWAFB5XgEMAADhAdrq6r/v7+ra7Ozq2ogkbFEAAAAAAAAA2G7h4uLm6+Pj5uzj2trYvVIAUHlVAAMAAJwAP0vw4e+f8OvuTvDqPwkkGwAAAAAAAADhG+2Z6u/w7evv8O3iSJmHbABIeRwAUgAAMAAVNKBLTzWhn08aT58wDAkJAAAAAAAAAO0JT07wTk+f1U9Pn5wwMEh1AEigh3RibNwFUVHBAGoDAAAPaQ3kURh53HUAeVZNUZQDCnHlTKJeeS2idnYocFZiWywAqBrPyHF16wFsbEBRdAEAAAV0BEy9WXlJyVHKbRpsgm0DlIIQPygoD9iUdl524nbJDgCoCOfkeW+fAMZ1GL12AQCiAXdSGZBueRiUbZTGI1oHCQGCfAUVW14CSDHJcHmcduJVALBTTU9eJTUAnCcImXgEAJBRfWwIhHleWTF5MeQLcAtUUXzmAVhswQAZBJR1yTQfnb0AmL1iYtyvEQCFpgIzKAEAFWwp2ALOecFtYXkHnQzHAxy95p2ibmxAUWJSMSedYls0kACQxsJxmtwCUSyIAFleAAAHdQSZopV5kcZWXqQ0UidSA8adGYereRjYVXAQXjRxbxEwALjk5XaEmQDGei2ibnkAUQJ4ATPYXnkz5VLKh2JRYRsB24QILb0NCJkBdlZwBSjHBWEAsEmdeMs0AJPBBuF1JQCHAMpsCJkEKGKCGyjPHRsfWlHrzgIP4aYBhAB4JcoBXeRtwQCgaTTKlBEAgogCS3lVAC1R5cYChVKvbisJDegkLQoebE7mACCfiAAsAHldlFEfhXXZAKB0fZQwBVF8MABheW0BD2yd5VF6G9x1BVRWTwQGVAokGjG9CVAtog4AKHAxh14sMOoAoMt6gWECbClhUXF5JAAFeIVMvShaSMkEbW1rAR1tA8l0ED+iGgbYBABebRAtwA4QTgCg8SdiywHhVW7YdiUMvQB5fRmZDdwPlFF1xnS9AAkB5XYFFdjFApwAUXB2BWDlUlYRAKCeecLHAJOmJId4XnmHAK+VCH4EQVmCNkLGJoddXVHrrgFXkL8BhABRHNMBWZSjplkAqJRewnUNk6MANnh5epBRXkEEfh86CIGHHq8dh1q0Uuu+AFeQbQWEAFQc0wRZ4lKmWQC4mq/lJCuTUlEbk8p6kFFVQRt+HzkIgYdUqm6Qq89T678JYIdRAoQAVyaCBWHlUqcIAMCZr+VaNHUBwQSTyk0/VFUmP3YfJwSBh11ZHeGrylPicWMMG1FShABgDp0FEHYBWQUAwJnKkVExdlJ6DZ3JLz9UBENIdhxdAIGHqwgl4b2zbuJSzwocA1GBARgOmQUacQQQjwC4dXxAbDB2wTIWncp/A1UEKEh1N10bgYerBCThcKpu4lHJCwEMCRUBGACZDhF6BBbgALh1fCV2gXnAZxmdwSUEVQFeSHU3rkiBh8YAJ+FVqnHcAM0LARUkEgEYAJkRWX0fFt8AwGyYeSV+bORmGIHBJQ1eCl4xbDeuSIHYbAAw4QQHcYgJs1MBGHUTARgA6hDNcB8wbwCIbHRbDWxR5RUwgcpeFXkpXk9wiMlOgdgEMBXYBAx5bBXMXFUYeH95amziK8xsHkgAAFhsXigDh1F9DC2CoSgVfPJ9T3nBLE8NUREzGFEQKoFRECfKyxok0/Ji4ZSXBJENbHYAUGxdKAMkbH0nFYWhKBh98TU0ecEsT1VRNTMYACsqgVEsJ8nLESTW8n3hefEExw1seQBQbV0pAyRshicYhfINaXrxNRl5wTU0VQA0MxkANCuEUSsw5MoRCdbyfeF58QTGDXB5AFAkVCkDJMmGJ2CF8ihgevE1a3nBNRpVADQZEAA0K4RRNDDkyhEM1vIsnHnxDeENeXkAgC1ULAMnk4YNWHzyKFh68TVrdnA1a1UANBEQADQOhVE0ZuTKGgzN8iycefIO2F55XgB4LVQsAAyUhg1YfPIoWHrxNWJ2VTVrVgA0EREANAuFADRe5Hk1A83yLIF58SnheXkoAIAMUTUAA5eGKHF68SlZevGGYnZVNWJWADQREQAwC4UAMSvkeTUD6PI1eHnxKZl5eSgAgAxsNQoEl/IobnrxKap68YZ0dlU1WVYATAgRADAONAAxK+1VNAPo8jVdefJ9nHnKBACADGw1AVaY1yi/evF6woLxhnRaVaF0VgCdVggAnAQ0AEwioFVMBOXXNVR98oaEeXwEAIAEdYYBbn3XKMh58X2/edeGfVoEoM5WAJxWCACTBywAnSOgVUwF5X01UX3yhoV5fAUAWASQhgFufdcOyHnxer95zoZ6bwSgy1MAnKcIAJBYLACUKaBVnQXlelBSffI1hXmgBQBQ</MediaData64></InlineMedia></MediaLocator>
     </RelatedMaterial>
    </CreationInformation>
    <MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT13S21N25F</MediaDuration></MediaTime>
    <TemporalDecomposition criteria="table of contents" gap="false" overlap="false">
     <VideoSegment id="scene-1">
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:scene"/>
      <MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT13S21N25F</MediaDuration></MediaTime>
      <TemporalDecomposition criteria="shots" gap="false" overlap="false">
       <VideoSegment id="shot-1">
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT3S0N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-65 -7 -21 40 3 14 22 28 31 24 31 39 -43 3 -14 4 -7 1 0 3 -9 5 0 0 -15 3 5 2 -11 5 1 -4 3 0 0 1 0 0 1 3 9 1 1 3 1 2 4 5 -14 3 7 8 7 7 3 0 -8 0 0 -2 1 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity><DominantDirection>2</DominantDirection></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-1.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT3S0N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT3S0N25F</MediaDuration></MediaTime><FractionalPresence><TiltDown>127</TiltDown></FractionalPresence><AmountOfMotion><TiltDown>375</TiltDown></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-1.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAAAAAAAAAAAAAAAACQAKABkALwACALsA/QE0AXwBPQDHAJIAfAABAHgAFQBAAJAAiwBAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAJgCyA38C4gFaAW0AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAADsAwgHkA48DkAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:00:12F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-69 -13 -25 46 4 14 22 26 31 21 31 36 -37 6 -9 5 -7 1 0 3 -12 5 0 0 -15 4 6 1 -13 5 1 -4 3 0 0 1 0 0 2 4 12 1 1 3 1 2 4 5 -15 3 5 7 8 5 3 -1 -10 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>37</YDCCoeff><CbDCCoeff>19</CbDCCoeff><CrDCCoeff>43</CrDCCoeff><YACCoeff27>11 10 20 14 15 16 18 18 15 17 16 16 17 18 13 14 15 17 16 16 16 17 16 16 16 17 18</YACCoeff27><CbACCoeff9>16 12 18 15 16 15 18 15 15</CbACCoeff9><CrACCoeff9>17 19 14 17 17 17 15 17 17</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>6 1 4 5 6 4 1 3 7 7 5 2 6 6 6 4 3 5 6 5 6 1 4 5 6 5 1 4 6 7 5 1 6 6 6 4 4 5 5 5 6 1 5 5 5 6 1 3 5 7 6 1 5 5 5 5 2 5 6 6 3 2 5 6 6 4 2 5 4 6 4 2 5 7 4 5 1 2 6 6</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>17</SpatialCoherency><Value><Percentage>16</Percentage><Index>154 124 95</Index></Value><Value><Percentage>5</Percentage><Index>213 213 215</Index></Value><Value><Percentage>5</Percentage><Index>123 86 55</Index></Value><Value><Percentage>2</Percentage><Index>198 180 157</Index></Value><Value><Percentage>2</Percentage><Index>166 155 151</Index></Value><Value><Percentage>1</Percentage><Index>159 164 184</Index></Value><Value><Percentage>1</Percentage><Index>121 102 89</Index></Value></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-1.key-2">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAAAAAAAAAAAAAAAAAwADAAYAHwAPAGoAtwD0ARMBEgDRALUAUQBKAFMAdgBiALwA/gCGAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAANgBIAqgCsQHQAhUARAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAADEBWgKuAzoCjQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:01:6F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-66 -8 -16 46 2 14 22 26 31 22 31 39 -41 5 -12 2 -7 1 0 3 -9 5 0 0 -15 3 9 4 -11 5 1 -4 3 0 0 1 0 0 2 4 9 1 1 3 1 2 4 5 -13 3 6 7 8 8 3 0 -8 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>43</YDCCoeff><CbDCCoeff>22</CbDCCoeff><CrDCCoeff>40</CrDCCoeff><YACCoeff27>12 7 17 14 14 15 17 15 18 15 17 17 19 18 15 16 15 15 17 17 16 15 17 17 14 15 17</YACCoeff27><CbACCoeff9>15 11 16 18 15 14 17 15 18</CbACCoeff9><CrACCoeff9>17 20 16 15 17 18 15 17 15</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>6 1 4 4 5 4 1 3 6 7 5 2 4 5 6 3 4 4 5 6 6 1 4 5 6 5 1 3 6 6 6 0 6 6 5 4 1 4 7 7 3 3 6 6 5 3 3 6 4 6 4 2 3 7 5 5 2 2 6 5 2 4 5 7 6 4 1 3 5 6 3 3 5 7 5 5 2 4 4 5</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>16</SpatialCoherency><Value><Percentage>9</Percentage><Index>217 217 218</Index></Value><Value><Percentage>8</Percentage><Index>141 113 88</Index></Value><Value><Percentage>4</Percentage><Index>172 138 104</Index></Value><Value><Percentage>4</Percentage><Index>161 144 131</Index></Value><Value><Percentage>3</Percentage><Index>122 86 57</Index></Value><Value><Percentage>2</Percentage><Index>171 172 184</Index></Value><Value><Percentage>1</Percentage><Index>208 188 165</Index></Value></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-1.key-3">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAAAAAAAAAAAAAAAAAAAAAAAABAAiAB4AWgC0AMQBJAD3AJMAnABlAHgAQACDAMMBZQDYAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABwClAiACMgICArkARwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB8CPgLGAtgCBQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:02:0F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-63 1 -15 36 3 14 22 28 31 27 31 39 -46 0 -18 4 -7 1 0 3 -6 5 0 0 -15 4 7 2 -10 5 1 -4 3 0 0 1 0 0 1 3 6 1 1 3 1 2 4 5 -10 3 6 8 8 8 3 -2 -7 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>48</YDCCoeff><CbDCCoeff>23</CbDCCoeff><CrDCCoeff>38</CrDCCoeff><YACCoeff27>13 10 10 16 15 12 15 15 16 17 15 18 21 18 16 18 16 16 15 15 16 17 15 16 17 11 17</YACCoeff27><CbACCoeff9>14 14 13 18 15 13 16 17 16</CbACCoeff9><CrACCoeff9>18 18 19 15 17 19 17 16 16</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>6 1 4 4 6 5 1 3 6 6 6 1 4 4 6 4 2 4 6 6 3 2 4 6 6 4 2 5 4 6 4 2 4 7 6 5 1 4 6 5 2 4 4 7 5 3 2 4 5 6 4 3 4 6 5 5 2 4 2 6 3 4 5 6 6 6 1 3 5 6 3 4 4 6 5 6 1 5 4 5</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>16</SpatialCoherency><Value><Percentage>11</Percentage><Index>217 217 217</Index></Value><Value><Percentage>6</Percentage><Index>145 115 86</Index></Value><Value><Percentage>5</Percentage><Index>177 146 111</Index></Value><Value><Percentage>5</Percentage><Index>166 150 135</Index></Value><Value><Percentage>3</Percentage><Index>171 172 182</Index></Value><Value><Percentage>1</Percentage><Index>119 88 60</Index></Value></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-1.key-4">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAAAAAAAAAAAAAAAAAAAAAAAABAAJABoAHQBkAIwAzQDgAPQAtQBqAH4AVwCVAPIBawEFAEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAOwAJAjsBnAJMAw8AigAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAACcCZwNFAmsBwgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:02:19F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-69 3 -5 34 4 14 22 29 31 24 31 41 -48 3 -20 3 -7 1 0 2 -4 5 0 0 -15 3 9 3 -9 5 1 -4 3 0 0 1 0 0 1 2 4 1 1 3 1 2 4 5 -6 3 7 8 10 10 3 1 -6 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>50</YDCCoeff><CbDCCoeff>25</CbDCCoeff><CrDCCoeff>37</CrDCCoeff><YACCoeff27>13 16 14 18 15 9 13 16 13 14 17 16 20 18 18 16 18 17 17 16 16 16 17 16 18 12 16</YACCoeff27><CbACCoeff9>13 18 16 17 14 11 15 18 15</CbACCoeff9><CrACCoeff9>18 15 16 15 17 20 17 15 17</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>3 2 5 7 6 4 2 5 5 6 4 2 5 6 6 5 1 5 6 5 2 4 5 6 6 3 1 5 3 7 4 2 4 7 5 5 1 5 4 6 3 3 5 6 6 6 1 2 6 5 2 3 4 7 6 6 1 4 3 5 3 4 3 7 6 5 1 3 6 6 5 2 4 6 6 5 0 3 3 4</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>17</SpatialCoherency><Value><Percentage>13</Percentage><Index>219 219 220</Index></Value><Value><Percentage>5</Percentage><Index>180 150 118</Index></Value><Value><Percentage>4</Percentage><Index>167 149 136</Index></Value><Value><Percentage>4</Percentage><Index>149 118 88</Index></Value><Value><Percentage>3</Percentage><Index>170 172 186</Index></Value><Value><Percentage>1</Percentage><Index>205 191 176</Index></Value><Value><Percentage>1</Percentage><Index>127 91 57</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
       <VideoSegment id="shot-2">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:03:0F25</MediaTimePoint><MediaDuration>PT3S0N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-120 -21 -64 57 -50 13 22 26 -31 12 11 19 -18 14 19 22 -7 0 0 5 -5 5 0 0 -15 2 2 0 -3 5 1 -4 -3 -3 -1 1 0 0 1 -1 -3 1 1 3 1 2 4 5 -7 -1 2 2 2 3 3 0 0 0 0 -2 1 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity><DominantDirection>4</DominantDirection></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-2.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:03:0F25</MediaTimePoint><MediaDuration>PT3S0N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:03:0F25</MediaTimePoint><MediaDuration>PT3S0N25F</MediaDuration></MediaTime><FractionalPresence><PanRight>127</PanRight></FractionalPresence><AmountOfMotion><PanRight>321</PanRight></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-2.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAAAAADgAEwC6AQgBUwEFAMgAygCgAB8AKgAwAAIAaABBAL0AWQCjAHIAFQAFAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABcDKAbBAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAALwjRAQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:03:11F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-124 -19 -60 57 -50 14 22 26 -28 13 11 19 -19 14 19 22 -7 1 0 5 -3 5 0 0 -15 2 2 0 -3 5 1 -4 -3 -3 0 1 0 0 1 -1 -1 1 1 3 1 2 4 5 -6 -1 2 2 2 3 3 0 0 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>15</YDCCoeff><CbDCCoeff>25</CbDCCoeff><CrDCCoeff>35</CrDCCoeff><YACCoeff27>19 17 17 17 16 16 17 16 9 9 15 16 16 16 17 17 16 17 17 22 17 17 15 16 16 15 19</YACCoeff27><CbACCoeff9>16 16 16 16 16 16 16 16 17</CbACCoeff9><CrACCoeff9>16 16 16 16 16 16 16 16 15</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>0 0 2 1 2 0 1 2 0 2 0 1 2 2 2 1 1 3 2 3 4 2 2 3 4 2 1 4 5 6 3 1 4 5 5 3 1 2 2 5 0 0 2 2 3 0 0 3 4 4 0 0 1 2 4 0 1 2 1 4 4 1 4 4 4 4 2 4 3 5 4 1 4 4 5 3 2 4 3 5</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>23</SpatialCoherency><Value><Percentage>17</Percentage><Index>54 49 42</Index></Value><Value><Percentage>7</Percentage><Index>169 157 136</Index></Value><Value><Percentage>5</Percentage><Index>99 91 79</Index></Value><Value><Percentage>2</Percentage><Index>203 189 166</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
       <VideoSegment id="shot-3">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:06:0F25</MediaTimePoint><MediaDuration>PT5S3N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>19 76 9 41 -21 -38 -5 9 -27 -49 -30 -6 -1 12 11 12 -4 9 -3 11 -6 7 -6 5 -10 4 -1 4 -5 5 0 -4 -3 -3 -3 -15 -3 -3 -1 -3 0 -1 -1 -1 -4 -1 2 4 1 0 2 2 0 2 2 -3 0 0 0 -2 0 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity><DominantDirection>4</DominantDirection></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-3.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:06:0F25</MediaTimePoint><MediaDuration>PT3S3N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:06:0F25</MediaTimePoint><MediaDuration>PT3S3N25F</MediaDuration></MediaTime><FractionalPresence><PanRight>127</PanRight><RollClockwise>6</RollClockwise></FractionalPresence><AmountOfMotion><PanRight>421</PanRight><RollClockwise>196</RollClockwise></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-3.micro-2">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:09:3F25</MediaTimePoint><MediaDuration>PT2S0N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:09:3F25</MediaTimePoint><MediaDuration>PT2S0N25F</MediaDuration></MediaTime><FractionalPresence><RollClockwise>127</RollClockwise></FractionalPresence><AmountOfMotion><RollClockwise>381</RollClockwise></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-3.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAAAzB+8A3QB0ABIAFgAOAA4ACAAKAAgABAAIAAQAAgAGAAQABAAEAAIABQABAAEAAgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAHAA0ACQQDBdcACQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAEABgAMADIHuAHoAA8ABgADAAMAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:06:12F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>3 84 1 37 -23 -39 -2 10 -29 -45 -28 -4 3 9 10 15 -4 7 -3 10 -6 8 -8 5 -6 7 -3 5 -5 5 1 -4 -3 -3 -3 -15 -3 -3 -4 -1 1 0 0 -1 -5 0 3 3 1 0 2 3 1 1 2 -4 0 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>4</YDCCoeff><CbDCCoeff>31</CbDCCoeff><CrDCCoeff>31</CrDCCoeff><YACCoeff27>16 17 16 17 16 17 16 16 16 17 16 15 16 17 17 17 15 15 16 17 16 17 16 15 16 17 16</YACCoeff27><CbACCoeff9>16 16 16 16 16 16 16 16 16</CbACCoeff9><CrACCoeff9>16 16 16 16 16 16 16 16 16</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>1 0 2 2 3 2 1 4 4 3 1 1 2 2 4 1 0 0 1 3 2 2 2 3 3 0 0 1 1 3 1 1 4 3 3 0 1 1 1 3 0 0 1 1 4 0 1 1 2 4 0 0 2 1 4 1 1 4 0 3 1 1 1 2 4 0 0 1 0 3 1 1 2 1 4 1 1 1 2 3</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>27</SpatialCoherency><Value><Percentage>28</Percentage><Index>13 15 13</Index></Value><Value><Percentage>2</Percentage><Index>52 51 54</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
       <VideoSegment id="shot-4">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:11:3F25</MediaTimePoint><MediaDuration>PT2S18N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-173 29 -13 56 8 14 22 29 31 13 11 24 39 14 19 24 0 1 0 2 -1 5 0 0 -8 2 2 0 -15 5 1 -2 0 0 0 1 0 0 1 2 1 1 1 3 1 2 4 5 7 0 2 2 2 3 3 0 15 0 0 -2 1 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-4.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:11:3F25</MediaTimePoint><MediaDuration>PT2S18N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:11:3F25</MediaTimePoint><MediaDuration>PT2S18N25F</MediaDuration></MediaTime><FractionalPresence><ZoomIn>127</ZoomIn></FractionalPresence><AmountOfMotion><ZoomIn>274</ZoomIn></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-4.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAAAAAAAAAAAAAAAAAAAAAAUAGgAuABwARgH4AoUCAgGsAKwAIQAYAA4AFAAUAAgAAwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAOACwEoQUlAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAkAFwAYACwABAEEBpICAgAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:12:8F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-174 29 -14 55 8 14 22 29 31 13 11 23 39 14 19 23 0 1 0 2 -1 5 0 0 -8 2 2 0 -15 5 1 -3 0 0 0 1 0 0 1 2 1 1 1 3 1 2 4 5 7 0 2 2 2 3 3 0 15 0 0 -2 1 0 -3 -2</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>32</YDCCoeff><CbDCCoeff>7</CbDCCoeff><CrDCCoeff>62</CrDCCoeff><YACCoeff27>22 16 16 17 18 16 16 14 15 16 16 13 17 16 17 16 16 16 17 16 16 16 17 16 16 16 16</YACCoeff27><CbACCoeff9>16 16 17 16 16 16 16 16 16</CbACCoeff9><CrACCoeff9>13 16 17 15 15 14 16 18 16</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>2 0 6 2 3 1 2 1 2 2 0 1 1 2 2 1 1 0 2 1 4 1 4 3 1 1 0 0 1 1 0 0 1 0 1 1 0 0 1 0 2 1 4 2 2 0 1 1 2 1 0 0 0 1 0 0 0 0 0 0 2 2 1 5 3 0 0 2 0 1 1 1 2 0 2 1 2 1 1 1</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>30</SpatialCoherency><Value><Percentage>29</Percentage><Index>227 95 66</Index></Value><Value><Percentage>1</Percentage><Index>253 188 128</Index></Value><Value><Percentage>1</Percentage><Index>192 55 31</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
      </TemporalDecomposition>
     </VideoSegment>
    </TemporalDecomposition>
    <TemporalDecomposition criteria="transitions" gap="true" overlap="false">
     <VideoSegment id="transition-1">
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:dissolve"/>
      <MediaTime><MediaTimePoint>T00:00:10:21F25</MediaTimePoint><MediaDuration>PT0S15N25F</MediaDuration></MediaTime>
     </VideoSegment>
    </TemporalDecomposition>
   </Video>
  </MultimediaContent>
 </Description>
 <Description xsi:type="ContentEntityType">
  <MultimediaContent xsi:type="MultimediaCollectionType">
   <Collection xsi:type="SegmentCollectionType" name="index">
    <SegmentCollection id="cluster-1">
     <SegmentRef idref="shot-1"/>
    </SegmentCollection>
    <SegmentCollection id="cluster-2">
     <SegmentRef idref="shot-2"/>
    </SegmentCollection>
    <SegmentCollection id="cluster-3">
     <SegmentRef idref="shot-3"/>
    </SegmentCollection>
    <SegmentCollection id="cluster-4">
     <SegmentRef idref="shot-4"/>
    </SegmentCollection>
   </Collection>
  </MultimediaContent>
 </Description>
</Mpeg7>
