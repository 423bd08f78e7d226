<?xml version="1.0" encoding="UTF-8"?>
<Mpeg7 xmlns="urn:mpeg:mpeg7:schema:2004" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
 <DescriptionMetadata>
  <Version>2</Version>
  <Instrument>
   <Tool><Name>mp7gen 0.1.0</Name></Tool>
   <Setting name="motion-detail" value="0.1"/>
   <Setting name="note" value="a &quot;b&quot;&#10;"/>
  </Instrument>
  <Instrument>
   <Tool href="urn:x-mp7gen:maker:baseline"><Name>baseline</Name></Tool>
   <Setting name="shots" value="MCxzaG90LTEsLAoxMDAxLzE1MCxzaG90LTUsZmFkZSwwLjUsMzAwMy8xMDAwMCw3MDA3LzEwMDAw"/>
   <Setting name="scenes" value="MCxzY2VuZS0xLCw="/>
   <Setting name="digests" value="abcdef0123"/>
   <Setting name="inherited" value="true"/>
  </Instrument>
  <Instrument>
   <Tool href="urn:x-mp7gen:maker:subtitles"><Name>mp7gen 0.3.0</Name></Tool>
   <Setting name="track" value="subtitles"/>
   <Setting name="language" value="fr"/>
   <Setting name="digests" value="0123456789"/>
   <Setting name="source" value="stream 3"/>
  </Instrument>
  <Instrument>
   <Tool href="urn:x-mp7gen:maker:speech"><Name>mp7gen 0.3.0</Name></Tool>
   <Setting name="track" value="speech"/>
   <Setting name="language" value="fr"/>
   <Setting name="digests" value="0123456789"/>
   <Setting name="source" value="stream 3"/>
  </Instrument>
  <Instrument>
   <Tool href="urn:x-mp7gen:maker:writing"><Name>mp7gen 0.3.0</Name></Tool>
   <Setting name="track" value="writing"/>
   <Setting name="language" value="fr"/>
   <Setting name="digests" value="0123456789"/>
   <Setting name="source" value="stream 3"/>
  </Instrument>
  <Instrument>
   <Tool href="urn:x-mp7gen:maker:recordings"><Name>mp7gen 0.3.0</Name></Tool>
   <Setting name="track" value="recordings"/>
   <Setting name="language" value="fr"/>
   <Setting name="digests" value="0123456789"/>
   <Setting name="source" value="stream 3"/>
  </Instrument>
  <Instrument>
   <Tool href="urn:x-mp7gen:maker:notes"><Name>mp7gen 0.3.0</Name></Tool>
   <Setting name="track" value="notes"/>
   <Setting name="language" value="fr"/>
   <Setting name="digests" value="0123456789"/>
   <Setting name="source" value="stream 3"/>
  </Instrument>
  <Instrument>
   <Tool href="urn:x-mp7gen:maker:pictures"><Name>mp7gen 0.3.0</Name></Tool>
   <Setting name="track" value="pictures"/>
   <Setting name="language" value="fr"/>
   <Setting name="digests" value="0123456789"/>
   <Setting name="source" value="stream 3"/>
  </Instrument>
 </DescriptionMetadata>
 <Description xsi:type="ContentEntityType">
  <MultimediaContent xsi:type="VideoType">
   <Video id="video" mediaTimeUnit="PT1001N30000F">
    <MediaInformation>
     <MediaIdentification><EntityIdentifier type="archive">F/1</EntityIdentifier></MediaIdentification>
     <MediaProfile>
      <ComponentMediaProfile>
       <MediaFormat><Content href="urn:mpeg:mpeg7:cs:ContentCS:2001:1"><Name>Audio</Name></Content><AudioCoding><Format href="urn:x-mp7gen:codec:pcm_s24le"><Name>pcm_s24le</Name></Format><AudioChannels>2</AudioChannels><Sample rate="48000" bitsPer="24"/></AudioCoding></MediaFormat>
       <MediaInstance>
        <InstanceIdentifier type="language">fre</InstanceIdentifier>
        <MediaLocator><StreamID>1</StreamID></MediaLocator>
       </MediaInstance>
      </ComponentMediaProfile>
      <ComponentMediaProfile>
       <MediaFormat><Content href="urn:mpeg:mpeg7:cs:ContentCS:2001:1"><Name>Audio</Name></Content><AudioCoding><Sample/></AudioCoding></MediaFormat>
       <MediaInstance>
        <InstanceIdentifier type="language"></InstanceIdentifier>
        <MediaLocator><StreamID>2</StreamID></MediaLocator>
       </MediaInstance>
      </ComponentMediaProfile>
      <MediaFormat>
       <Content href="urn:mpeg:mpeg7:cs:ContentCS:2001:2"><Name>Audiovisual</Name></Content>
       <Medium href="urn:x-mp7gen:files:2"><Name>2 files</Name></Medium>
       <FileFormat href="urn:x-mp7gen:container:mov%2Cmp4"><Name>mov,mp4</Name></FileFormat>
       <FileSize>276025</FileSize>
       <System href="urn:x-mp7gen:rate:assumed"><Name>assumed frame rate</Name></System>
       <VisualCoding><Format href="urn:x-mp7gen:codec:h264"><Name>h264</Name></Format><Frame width="720" height="480" aspectRatio="1.3636363636363635" rate="29.97002997002997" structure="interlaced"/></VisualCoding>
       <AudioCoding><Format href="urn:x-mp7gen:codec:pcm_s24le"><Name>pcm_s24le</Name></Format><AudioChannels>2</AudioChannels><Sample rate="48000" bitsPer="24"/></AudioCoding>
      </MediaFormat>
      <MediaInstance>
       <InstanceIdentifier type="sha256" encoding="base16">abababababababababababababababababababababababababababababababab</InstanceIdentifier>
       <MediaLocator><MediaUri>films/reel%201.mp4</MediaUri><StreamID>0</StreamID></MediaLocator>
      </MediaInstance>
      <MediaInstance>
       <InstanceIdentifier type="archive">https://a.example/1</InstanceIdentifier>
       <MediaLocator><MediaUri>https://a.example/1</MediaUri></MediaLocator>
      </MediaInstance>
      <MediaInstance>
       <InstanceIdentifier type="reel">A001</InstanceIdentifier>
       <LocationDescription>10:00:00;00</LocationDescription>
      </MediaInstance>
      <MediaInstance>
       <InstanceIdentifier type="timecode">T00:00:09:20290F30000</InstanceIdentifier>
       <LocationDescription>11:00:00;00</LocationDescription>
      </MediaInstance>
     </MediaProfile>
    </MediaInformation>
    <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:video"/>
    <CreationInformation>
     <Creation>
      <Title>Le Havre, été</Title>
      <Abstract><FreeTextAnnotation>Boats.
Gulls.</FreeTextAnnotation></Abstract>
      <Creator><Role href="urn:x-mp7gen:role:director"><Name>director</Name></Role><Agent xsi:type="PersonType"><Name><GivenName>Roe, A. &lt;B&gt;</GivenName></Name></Agent></Creator>
      <Creator><Role href="urn:x-mp7gen:role:production%20company"><Name>production company</Name></Role><Agent xsi:type="OrganizationType"><Name>Port Film Unit</Name></Agent></Creator>
      <CreationCoordinates><Location><Name>Le Havre, France</Name></Location><Date><TimePoint>1956-07</TimePoint></Date></CreationCoordinates>
      <CreationCoordinates><Location><Name>Leith</Name></Location></CreationCoordinates>
      <CopyrightString>© P</CopyrightString>
     </Creation>
     <Classification>
      <Genre href="urn:x-mp7gen:genre:newsreel"><Name>newsreel</Name></Genre>
      <Subject>
       <KeywordAnnotation>
        <Keyword>boats</Keyword>
        <Keyword>gulls</Keyword>
       </KeywordAnnotation>
      </Subject>
      <Language>fr</Language>
     </Classification>
     <RelatedMaterial>
      <MaterialType><Name>fingerprint</Name></MaterialType>
      <MediaLocator><InlineMedia type="application/x-mp7gen-fingerprint"><MediaData64>AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/wMHCw8TFxsfIycrLzM3Oz9DR0tPU1dbX2Nna29zd3t/g4eLj5OXm5+jp6uvs7e7v8PHy8/T19vf4+fr7/P3+/wABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4fICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj9AQUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVpbXF1eX2BhYmNkZWZnaGlqa2xtbm9wcXJzdHV2d3h5ent8fX5/gIGCg4SFhoeIiYqLjI2Oj5CRkpOUlZaXmJmam5ydnp+goaKjpKWmp6ipqqusra6vsLGys7S1tre4ubq7vL2+v8DBwsPExcbHyMnKy8zNzs/Q0dLT1NXW19jZ2tvc3d7f4OHi4+Tl5ufo6err7O3u7/Dx8vP09fb3+Pn6+/z9/v8AAQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0eHyAhIiMkJSYnKCkqKywtLi8wMTIzNDU2Nzg5Ojs8PT4/QEFCQ0RFRkdISUpLTE1OT1BRUlNUVVZXWFlaW1xdXl9gYWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXp7fH1+f4CBgoOEhYaHiImKi4yNjo+QkZKTlJWWl5iZmpucnZ6foKGio6SlpqeoqaqrrK2ur7CxsrO0tba3uLm6u7y9vr/AwcLDxMXGx8jJysvMzc7P0NHS09TV1tfY2drb3N3e3+Dh4uPk5ebn6Onq6+zt7u/w8fLz9PX29/j5+vv8/f7/</MediaData64></InlineMedia></MediaLocator>
     </RelatedMaterial>
     <RelatedMaterial>
      <MaterialType><Name>picture vectors</Name></MaterialType>
      <MediaLocator><InlineMedia type="application/x-mp7gen-picture-vectors"><MediaData64>cGFja2VkIHZlY3RvcnM=</MediaData64></InlineMedia></MediaLocator>
     </RelatedMaterial>
    </CreationInformation>
    <TextAnnotation><FreeTextAnnotation>港</FreeTextAnnotation></TextAnnotation>
    <Semantic><Label href="urn:x-mp7gen:field"><Name>Shelf &amp; box</Name></Label><Definition><FreeTextAnnotation>B4</FreeTextAnnotation></Definition></Semantic>
    <MediaTime><MediaTimePoint>T00:00:00:0F30000</MediaTimePoint><MediaDuration>PT10S300N30000F</MediaDuration></MediaTime>
    <TemporalDecomposition criteria="table of contents" gap="false" overlap="false">
     <VideoSegment id="scene-1">
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:scene"/>
      <CreationInformation><Creation><Title>Harbour</Title></Creation></CreationInformation>
      <MediaTime><MediaTimePoint>T00:00:00:0F30000</MediaTimePoint><MediaDuration>PT6S20200N30000F</MediaDuration></MediaTime>
      <TemporalDecomposition criteria="shots" gap="false" overlap="false">
       <VideoSegment id="shot-1">
        <Header xsi:type="DescriptionMetadataType"><Confidence>0.875</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <CreationInformation><Creation><Title>Quay</Title></Creation></CreationInformation>
        <TextAnnotation><FreeTextAnnotation>a &lt;b&gt; &amp; c</FreeTextAnnotation></TextAnnotation>
        <MediaTime><MediaTimePoint>T00:00:00:0F30000</MediaTimePoint><MediaDuration>PT1S20050N30000F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="1"><Coeff>-32 -31 -30 -29 -28 -27 -26 -25 -24 -23 -22 -21 -20 -19 -18 -17 -16 -15 -14 -13 -12 -11 -10 -9 -8 -7 -6 -5 -4 -3 -2 -1 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>2</Intensity><DominantDirection>5</DominantDirection></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-1.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:00:0F30000</MediaTimePoint><MediaDuration>PT0S25025N30000F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:00:0F30000</MediaTimePoint><MediaDuration>PT0S25025N30000F</MediaDuration></MediaTime><FractionalPresence><PanRight>121</PanRight><ZoomIn>70</ZoomIn><Fixed>6</Fixed></FractionalPresence><AmountOfMotion><PanRight>410</PanRight><ZoomIn>3</ZoomIn></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-1.micro-2">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <TextAnnotation><FreeTextAnnotation>a &lt;b&gt; &amp; c</FreeTextAnnotation></TextAnnotation>
          <MediaTime><MediaTimePoint>T00:00:00:25025F30000</MediaTimePoint><MediaDuration>PT0S25025N30000F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:00:25025F30000</MediaTimePoint><MediaDuration>PT0S25025N30000F</MediaDuration></MediaTime><FractionalPresence></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-1.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <TextAnnotation><FreeTextAnnotation>a &lt;b&gt; &amp; c</FreeTextAnnotation></TextAnnotation>
          <MediaTime><MediaTimePoint>T00:00:00:25025F30000</MediaTimePoint><MediaDuration>PT0S1001N30000F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="1"><Coeff>-32 -31 -30 -29 -28 -27 -26 -25 -24 -23 -22 -21 -20 -19 -18 -17 -16 -15 -14 -13 -12 -11 -10 -9 -8 -7 -6 -5 -4 -3 -2 -1 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>20</YDCCoeff><CbDCCoeff>10</CbDCCoeff><CrDCCoeff>56</CrDCCoeff><YACCoeff5>13 25 16 10 19</YACCoeff5><CbACCoeff2>18 13</CbACCoeff2><CrACCoeff2>15 17</CrACCoeff2></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>7</SpatialCoherency><Value><Percentage>20</Percentage><Index>200 30 0</Index></Value><Value><Percentage>11</Percentage><Index>3 4 5</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
       <VideoSegment id="group-1">
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:group"/>
        <CreationInformation><Creation><Title>Nets</Title></Creation></CreationInformation>
        <TextAnnotation><FreeTextAnnotation>mending</FreeTextAnnotation></TextAnnotation>
        <MediaTime><MediaTimePoint>T00:00:01:20050F30000</MediaTimePoint><MediaDuration>PT2S10070N30000F</MediaDuration></MediaTime>
        <TemporalDecomposition criteria="shots" gap="false" overlap="false">
         <VideoSegment id="shot-2">
          <Header xsi:type="DescriptionMetadataType"><Confidence>0.875</Confidence></Header>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
          <MediaTime><MediaTimePoint>T00:00:01:20050F30000</MediaTimePoint><MediaDuration>PT1S30N30000F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="1"><Coeff>-32 -31 -30 -29 -28 -27 -26 -25 -24 -23 -22 -21 -20 -19 -18 -17 -16 -15 -14 -13 -12 -11 -10 -9 -8 -7 -6 -5 -4 -3 -2 -1 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31</Coeff></ScalableColor></VisualDescriptor>
          <VisualDescriptor xsi:type="MotionActivityType"><Intensity>2</Intensity><DominantDirection>5</DominantDirection></VisualDescriptor>
          <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
           <VideoSegment id="shot-2.micro-1">
            <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
            <MediaTime><MediaTimePoint>T00:00:01:20050F30000</MediaTimePoint><MediaDuration>PT0S15015N30000F</MediaDuration></MediaTime>
            <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:01:20050F30000</MediaTimePoint><MediaDuration>PT0S15015N30000F</MediaDuration></MediaTime><FractionalPresence><PanRight>121</PanRight><ZoomIn>70</ZoomIn><Fixed>6</Fixed></FractionalPresence><AmountOfMotion><PanRight>410</PanRight><ZoomIn>3</ZoomIn></AmountOfMotion></Segment></VisualDescriptor>
           </VideoSegment>
           <VideoSegment id="shot-2.micro-2">
            <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
            <MediaTime><MediaTimePoint>T00:00:02:5065F30000</MediaTimePoint><MediaDuration>PT0S15015N30000F</MediaDuration></MediaTime>
            <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:02:5065F30000</MediaTimePoint><MediaDuration>PT0S15015N30000F</MediaDuration></MediaTime><FractionalPresence></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
           </VideoSegment>
          </TemporalDecomposition>
          <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
           <VideoSegment id="shot-2.key-1">
            <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/</MediaData64></InlineMedia></MediaLocator>
            <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
            <MediaTime><MediaTimePoint>T00:00:02:5065F30000</MediaTimePoint><MediaDuration>PT0S1001N30000F</MediaDuration></MediaTime>
            <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="1"><Coeff>-32 -31 -30 -29 -28 -27 -26 -25 -24 -23 -22 -21 -20 -19 -18 -17 -16 -15 -14 -13 -12 -11 -10 -9 -8 -7 -6 -5 -4 -3 -2 -1 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31</Coeff></VisualDescriptor>
            <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>20</YDCCoeff><CbDCCoeff>10</CbDCCoeff><CrDCCoeff>56</CrDCCoeff><YACCoeff5>13 25 16 10 19</YACCoeff5><CbACCoeff2>18 13</CbACCoeff2><CrACCoeff2>15 17</CrACCoeff2></VisualDescriptor>
            <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7</BinCounts></VisualDescriptor>
            <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>7</SpatialCoherency><Value><Percentage>20</Percentage><Index>200 30 0</Index></Value><Value><Percentage>11</Percentage><Index>3 4 5</Index></Value></VisualDescriptor>
           </VideoSegment>
          </TemporalDecomposition>
         </VideoSegment>
         <VideoSegment id="shot-3">
          <Header xsi:type="DescriptionMetadataType"><Confidence>0.875</Confidence></Header>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
          <MediaTime><MediaTimePoint>T00:00:02:20080F30000</MediaTimePoint><MediaDuration>PT1S10040N30000F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="1"><Coeff>-32 -31 -30 -29 -28 -27 -26 -25 -24 -23 -22 -21 -20 -19 -18 -17 -16 -15 -14 -13 -12 -11 -10 -9 -8 -7 -6 -5 -4 -3 -2 -1 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31</Coeff></ScalableColor></VisualDescriptor>
          <VisualDescriptor xsi:type="MotionActivityType"><Intensity>2</Intensity><DominantDirection>5</DominantDirection></VisualDescriptor>
          <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
           <VideoSegment id="shot-3.micro-1">
            <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
            <MediaTime><MediaTimePoint>T00:00:02:20080F30000</MediaTimePoint><MediaDuration>PT0S20020N30000F</MediaDuration></MediaTime>
            <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:02:20080F30000</MediaTimePoint><MediaDuration>PT0S20020N30000F</MediaDuration></MediaTime><FractionalPresence><PanRight>121</PanRight><ZoomIn>70</ZoomIn><Fixed>6</Fixed></FractionalPresence><AmountOfMotion><PanRight>410</PanRight><ZoomIn>3</ZoomIn></AmountOfMotion></Segment></VisualDescriptor>
           </VideoSegment>
           <VideoSegment id="shot-3.micro-2">
            <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
            <MediaTime><MediaTimePoint>T00:00:03:10100F30000</MediaTimePoint><MediaDuration>PT0S20020N30000F</MediaDuration></MediaTime>
            <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:03:10100F30000</MediaTimePoint><MediaDuration>PT0S20020N30000F</MediaDuration></MediaTime><FractionalPresence></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
           </VideoSegment>
          </TemporalDecomposition>
          <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
           <VideoSegment id="shot-3.key-1">
            <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/</MediaData64></InlineMedia></MediaLocator>
            <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
            <MediaTime><MediaTimePoint>T00:00:03:10100F30000</MediaTimePoint><MediaDuration>PT0S1001N30000F</MediaDuration></MediaTime>
            <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="1"><Coeff>-32 -31 -30 -29 -28 -27 -26 -25 -24 -23 -22 -21 -20 -19 -18 -17 -16 -15 -14 -13 -12 -11 -10 -9 -8 -7 -6 -5 -4 -3 -2 -1 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31</Coeff></VisualDescriptor>
            <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>20</YDCCoeff><CbDCCoeff>10</CbDCCoeff><CrDCCoeff>56</CrDCCoeff><YACCoeff5>13 25 16 10 19</YACCoeff5><CbACCoeff2>18 13</CbACCoeff2><CrACCoeff2>15 17</CrACCoeff2></VisualDescriptor>
            <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7</BinCounts></VisualDescriptor>
            <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>7</SpatialCoherency><Value><Percentage>20</Percentage><Index>200 30 0</Index></Value><Value><Percentage>11</Percentage><Index>3 4 5</Index></Value></VisualDescriptor>
           </VideoSegment>
          </TemporalDecomposition>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
       <VideoSegment id="shot-4">
        <Header xsi:type="DescriptionMetadataType"><Confidence>0.875</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:04:120F30000</MediaTimePoint><MediaDuration>PT2S20080N30000F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="1"><Coeff>-32 -31 -30 -29 -28 -27 -26 -25 -24 -23 -22 -21 -20 -19 -18 -17 -16 -15 -14 -13 -12 -11 -10 -9 -8 -7 -6 -5 -4 -3 -2 -1 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>2</Intensity><DominantDirection>5</DominantDirection></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-4.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:04:120F30000</MediaTimePoint><MediaDuration>PT1S10040N30000F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:04:120F30000</MediaTimePoint><MediaDuration>PT1S10040N30000F</MediaDuration></MediaTime><FractionalPresence><PanRight>121</PanRight><ZoomIn>70</ZoomIn><Fixed>6</Fixed></FractionalPresence><AmountOfMotion><PanRight>410</PanRight><ZoomIn>3</ZoomIn></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-4.micro-2">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:05:10160F30000</MediaTimePoint><MediaDuration>PT1S10040N30000F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:05:10160F30000</MediaTimePoint><MediaDuration>PT1S10040N30000F</MediaDuration></MediaTime><FractionalPresence></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-4.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:05:10160F30000</MediaTimePoint><MediaDuration>PT0S1001N30000F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="1"><Coeff>-32 -31 -30 -29 -28 -27 -26 -25 -24 -23 -22 -21 -20 -19 -18 -17 -16 -15 -14 -13 -12 -11 -10 -9 -8 -7 -6 -5 -4 -3 -2 -1 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>20</YDCCoeff><CbDCCoeff>10</CbDCCoeff><CrDCCoeff>56</CrDCCoeff><YACCoeff5>13 25 16 10 19</YACCoeff5><CbACCoeff2>18 13</CbACCoeff2><CrACCoeff2>15 17</CrACCoeff2></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>7</SpatialCoherency><Value><Percentage>20</Percentage><Index>200 30 0</Index></Value><Value><Percentage>11</Percentage><Index>3 4 5</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
      </TemporalDecomposition>
     </VideoSegment>
     <VideoSegment id="scene-2">
      <Header xsi:type="DescriptionMetadataType"><Instrument><Tool href="urn:x-mp7gen:maker:person"><Name>person</Name></Tool></Instrument></Header>
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:scene"/>
      <TextAnnotation><FreeTextAnnotation>at sea</FreeTextAnnotation></TextAnnotation>
      <MediaTime><MediaTimePoint>T00:00:06:20200F30000</MediaTimePoint><MediaDuration>PT3S10100N30000F</MediaDuration></MediaTime>
      <TemporalDecomposition criteria="shots" gap="false" overlap="false">
       <VideoSegment id="shot-5">
        <Header xsi:type="DescriptionMetadataType"><Confidence>0.875</Confidence><Instrument><Tool href="urn:x-mp7gen:maker:person"><Name>person</Name></Tool></Instrument></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:06:20200F30000</MediaTimePoint><MediaDuration>PT3S10100N30000F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="1"><Coeff>-32 -31 -30 -29 -28 -27 -26 -25 -24 -23 -22 -21 -20 -19 -18 -17 -16 -15 -14 -13 -12 -11 -10 -9 -8 -7 -6 -5 -4 -3 -2 -1 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>2</Intensity><DominantDirection>5</DominantDirection></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-5.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:06:20200F30000</MediaTimePoint><MediaDuration>PT1S20050N30000F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:06:20200F30000</MediaTimePoint><MediaDuration>PT1S20050N30000F</MediaDuration></MediaTime><FractionalPresence><PanRight>121</PanRight><ZoomIn>70</ZoomIn><Fixed>6</Fixed></FractionalPresence><AmountOfMotion><PanRight>410</PanRight><ZoomIn>3</ZoomIn></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-5.micro-2">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:08:10250F30000</MediaTimePoint><MediaDuration>PT1S20050N30000F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:08:10250F30000</MediaTimePoint><MediaDuration>PT1S20050N30000F</MediaDuration></MediaTime><FractionalPresence></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-5.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:08:10250F30000</MediaTimePoint><MediaDuration>PT0S1001N30000F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="1"><Coeff>-32 -31 -30 -29 -28 -27 -26 -25 -24 -23 -22 -21 -20 -19 -18 -17 -16 -15 -14 -13 -12 -11 -10 -9 -8 -7 -6 -5 -4 -3 -2 -1 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>20</YDCCoeff><CbDCCoeff>10</CbDCCoeff><CrDCCoeff>56</CrDCCoeff><YACCoeff5>13 25 16 10 19</YACCoeff5><CbACCoeff2>18 13</CbACCoeff2><CrACCoeff2>15 17</CrACCoeff2></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>7</SpatialCoherency><Value><Percentage>20</Percentage><Index>200 30 0</Index></Value><Value><Percentage>11</Percentage><Index>3 4 5</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
      </TemporalDecomposition>
     </VideoSegment>
    </TemporalDecomposition>
    <TemporalDecomposition criteria="transitions" gap="true" overlap="false">
     <VideoSegment id="transition-1">
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:dissolve"/>
      <TextAnnotation><FreeTextAnnotation>slow</FreeTextAnnotation></TextAnnotation>
      <MediaTime><MediaTimePoint>T00:00:06:10190F30000</MediaTimePoint><MediaDuration>PT0S20020N30000F</MediaDuration></MediaTime>
     </VideoSegment>
    </TemporalDecomposition>
    <TemporalDecomposition criteria="stretches" gap="true" overlap="true">
     <VideoSegment id="stretch-1">
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:black"/>
      <MediaTime><MediaTimePoint>T00:00:00:0F30000</MediaTimePoint><MediaDuration>PT0S10010N30000F</MediaDuration></MediaTime>
     </VideoSegment>
     <VideoSegment id="stretch-2">
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:lost"/>
      <TextAnnotation><FreeTextAnnotation>tape crease</FreeTextAnnotation></TextAnnotation>
      <MediaTime><MediaTimePoint>T00:00:00:5005F30000</MediaTimePoint><MediaDuration>PT0S15015N30000F</MediaDuration></MediaTime>
     </VideoSegment>
    </TemporalDecomposition>
    <SpatioTemporalDecomposition id="writing" criteria="writing" gap="true" overlap="true">
     <MovingRegion id="writing.cue-1" xsi:type="VideoTextType">
      <Header xsi:type="DescriptionMetadataType"><Confidence>0.5</Confidence></Header>
      <TextAnnotation><FreeTextAnnotation>faint</FreeTextAnnotation></TextAnnotation>
      <SpatioTemporalLocator><MediaTime><MediaTimePoint>T00:00:00:20020F30000</MediaTimePoint><MediaDuration>PT2S10070N30000F</MediaDuration></MediaTime></SpatioTemporalLocator>
      <Text xml:lang="fr">Bonjour &lt;à&gt;
tous</Text>
     </MovingRegion>
    </SpatioTemporalDecomposition>
    <SpatioTemporalDecomposition id="recordings" criteria="recordings" gap="true" overlap="true">
     <MovingRegion id="recordings.cue-1">
      <TextAnnotation confidence="0.5"><FreeTextAnnotation xml:lang="fr">Bonjour &lt;à&gt;
tous</FreeTextAnnotation></TextAnnotation>
      <TextAnnotation><FreeTextAnnotation>faint</FreeTextAnnotation></TextAnnotation>
      <SpatioTemporalLocator><MediaTime><MediaTimePoint>T00:00:00:20020F30000</MediaTimePoint><MediaDuration>PT2S10070N30000F</MediaDuration></MediaTime></SpatioTemporalLocator>
     </MovingRegion>
    </SpatioTemporalDecomposition>
    <SpatioTemporalDecomposition id="notes" criteria="notes" gap="true" overlap="true">
     <MovingRegion id="notes.cue-1">
      <TextAnnotation confidence="0.5"><FreeTextAnnotation xml:lang="fr">Bonjour &lt;à&gt;
tous</FreeTextAnnotation></TextAnnotation>
      <TextAnnotation><FreeTextAnnotation>faint</FreeTextAnnotation></TextAnnotation>
      <SpatioTemporalLocator><MediaTime><MediaTimePoint>T00:00:00:20020F30000</MediaTimePoint><MediaDuration>PT2S10070N30000F</MediaDuration></MediaTime></SpatioTemporalLocator>
     </MovingRegion>
    </SpatioTemporalDecomposition>
    <SpatioTemporalDecomposition id="pictures" criteria="pictures" gap="true" overlap="true">
     <MovingRegion id="pictures.cue-1">
      <TextAnnotation confidence="0.5"><KeywordAnnotation><Keyword xml:lang="fr">Bonjour &lt;à&gt;
tous</Keyword></KeywordAnnotation></TextAnnotation>
      <TextAnnotation><FreeTextAnnotation>faint</FreeTextAnnotation></TextAnnotation>
      <SpatioTemporalLocator><MediaTime><MediaTimePoint>T00:00:00:20020F30000</MediaTimePoint><MediaDuration>PT2S10070N30000F</MediaDuration></MediaTime></SpatioTemporalLocator>
     </MovingRegion>
    </SpatioTemporalDecomposition>
   </Video>
  </MultimediaContent>
 </Description>
 <Description xsi:type="ContentEntityType">
  <MultimediaContent xsi:type="MultimediaCollectionType">
   <Collection xsi:type="SegmentCollectionType" name="index">
    <SegmentCollection id="cluster-1">
     <SegmentRef idref="shot-1"/>
     <SegmentCollection id="cluster-2">
      <SegmentRef idref="shot-2"/>
      <SegmentRef idref="shot-4"/>
     </SegmentCollection>
    </SegmentCollection>
    <SegmentCollection id="cluster-3">
     <SegmentRef idref="shot-3"/>
     <SegmentRef idref="shot-5"/>
    </SegmentCollection>
   </Collection>
  </MultimediaContent>
 </Description>
 <Description xsi:type="ContentEntityType">
  <MultimediaContent xsi:type="AudioType">
   <Audio>
    <TemporalDecomposition id="subtitles" criteria="subtitles" gap="true" overlap="true">
     <AudioSegment id="subtitles.cue-1">
      <TextAnnotation confidence="0.5"><FreeTextAnnotation xml:lang="fr">Bonjour &lt;à&gt;
tous</FreeTextAnnotation></TextAnnotation>
      <TextAnnotation><FreeTextAnnotation>faint</FreeTextAnnotation></TextAnnotation>
      <MediaTime><MediaTimePoint>T00:00:00:20020F30000</MediaTimePoint><MediaDuration>PT2S10070N30000F</MediaDuration></MediaTime>
     </AudioSegment>
    </TemporalDecomposition>
   </Audio>
  </MultimediaContent>
 </Description>
 <Description xsi:type="ContentEntityType">
  <MultimediaContent xsi:type="AudioType">
   <Audio>
    <TemporalDecomposition id="speech" criteria="speech" gap="true" overlap="true">
     <AudioSegment id="speech.cue-1">
      <TextAnnotation confidence="0.5"><FreeTextAnnotation xml:lang="fr-CA">Bonjour &lt;à&gt;
tous</FreeTextAnnotation></TextAnnotation>
      <TextAnnotation><FreeTextAnnotation>faint</FreeTextAnnotation></TextAnnotation>
      <MediaTime><MediaTimePoint>T00:00:00:20020F30000</MediaTimePoint><MediaDuration>PT2S10070N30000F</MediaDuration></MediaTime>
     </AudioSegment>
    </TemporalDecomposition>
   </Audio>
  </MultimediaContent>
 </Description>
</Mpeg7>
