<?xml version="1.0" encoding="UTF-8"?>
<Mpeg7 xmlns="urn:mpeg:mpeg7:schema:2004" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
 <DescriptionMetadata>
  <Version>3</Version>
  <Instrument>
   <Tool><Name>mp7gen 0.3.0</Name></Tool>
   <Setting name="motion-detail" value="0.05"/>
   <Setting name="scene-gap" value="30.0"/>
   <Setting name="every-frame" value="true"/>
   <Setting name="shots" value="network"/>
   <Setting name="captions-version" value="1"/>
  </Instrument>
  <Instrument>
   <Tool href="urn:x-mp7gen:maker:baseline"><Name>baseline</Name></Tool>
   <Setting name="shots" value="MCxzaG90LTEsLAoyLHNob3QtMixjdXQsMS4wCjEyMi8yNSxzaG90LTMsY3V0LDEuMAoxODkvMjUsc2hvdC00LGN1dCwxLjA="/>
   <Setting name="scenes" value="MCxzY2VuZS0xLCw="/>
   <Setting name="digests" value="ca6afb3137 7a3de4f0cf 6ca665f9f8 387ec19bbe a55f95d540 8f0ad3fa83 0e18de5cb5 d1018f4d80 af741eca5f ec49f580c9 8e8bfe77d4"/>
  </Instrument>
  <Instrument>
   <Tool href="urn:x-mp7gen:maker:pictures"><Name>mp7gen 0.3.0</Name></Tool>
   <Setting name="track" value="pictures"/>
   <Setting name="digests" value="aafcb52257 a2863a8aa3"/>
   <Setting name="model" value="google/siglip-base-patch16-224"/>
   <Setting name="weights" value="4363e41cf52b6bc8"/>
  </Instrument>
  <Instrument>
   <Tool href="urn:x-mp7gen:maker:speech"><Name>mp7gen 0.3.0</Name></Tool>
   <Setting name="track" value="speech"/>
   <Setting name="language" value="en"/>
   <Setting name="digests" value="018777ab87 ff8c068018"/>
   <Setting name="model" value="openai/whisper-base"/>
   <Setting name="weights" value="5af987041357db73"/>
  </Instrument>
  <Instrument>
   <Tool href="urn:x-mp7gen:maker:writing"><Name>mp7gen 0.3.0</Name></Tool>
   <Setting name="track" value="writing"/>
   <Setting name="digests" value="8ac004fd57 c031efc6d5"/>
   <Setting name="model" value="rapidocr"/>
   <Setting name="network" value="PP-OCRv6_rec_small"/>
   <Setting name="weights" value="343642c7374148a8"/>
  </Instrument>
  <Instrument>
   <Tool href="urn:x-mp7gen:maker:audio"><Name>mp7gen 0.3.0</Name></Tool>
   <Setting name="track" value="audio"/>
   <Setting name="digests" value="e41ecf4007 25f371681f"/>
   <Setting name="classes-version" value="1"/>
   <Setting name="fingerprint-version" value="1"/>
   <Setting name="channels-version" value="1"/>
   <Setting name="integrated-loudness" value="-20.4"/>
   <Setting name="loudness-range" value="1.5"/>
   <Setting name="true-peak" value="-2.6"/>
  </Instrument>
 </DescriptionMetadata>
 <Description xsi:type="ContentEntityType">
  <MultimediaContent xsi:type="VideoType">
   <Video id="video" mediaTimeUnit="PT1N25F">
    <MediaInformation>
     <MediaProfile>
      <ComponentMediaProfile>
       <MediaFormat><Content href="urn:mpeg:mpeg7:cs:ContentCS:2001:1"><Name>Audio</Name></Content><AudioCoding><Format href="urn:x-mp7gen:codec:aac"><Name>aac</Name></Format><AudioChannels>1</AudioChannels><Sample rate="22050"/></AudioCoding></MediaFormat>
       <MediaInstance>
        <InstanceIdentifier type="language"></InstanceIdentifier>
        <MediaLocator><StreamID>1</StreamID></MediaLocator>
       </MediaInstance>
       <MediaInstance>
        <InstanceIdentifier type="channel">1</InstanceIdentifier>
        <LocationDescription>programme mix=1 position=FC</LocationDescription>
       </MediaInstance>
      </ComponentMediaProfile>
      <MediaFormat>
       <Content href="urn:mpeg:mpeg7:cs:ContentCS:2001:2"><Name>Audiovisual</Name></Content>
       <FileFormat href="urn:x-mp7gen:container:mov"><Name>mov</Name></FileFormat>
       <FileSize>148652</FileSize>
       <VisualCoding><Format href="urn:x-mp7gen:codec:h264"><Name>h264</Name></Format><Frame width="480" height="270" aspectRatio="1.7777777777777777" rate="25"/></VisualCoding>
       <AudioCoding><Format href="urn:x-mp7gen:codec:aac"><Name>aac</Name></Format><AudioChannels>1</AudioChannels><Sample rate="22050"/></AudioCoding>
      </MediaFormat>
      <MediaInstance>
       <InstanceIdentifier type="sha256" encoding="base16">f6d1b10502f088c33c987669fce25a3c601d82d9a640ce47ca471318711d3a3f</InstanceIdentifier>
       <MediaLocator><MediaUri>bulletin.mp4</MediaUri><StreamID>0</StreamID></MediaLocator>
      </MediaInstance>
     </MediaProfile>
    </MediaInformation>
    <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:video"/>
    <CreationInformation>
     <Creation>
      <Title>The week in pictures</Title>
     </Creation>
     <RelatedMaterial>
      <MaterialType><Name>fingerprint</Name></MaterialType>
      <MediaLocator><InlineMedia type="application/x-mp7gen-fingerprint"><MediaData64>TTdGUAEAAAAAAAAAACkAAAB5eXl5eXl5eXkAUXkoAAB5KPBQeA0kDXhe8k94r/KheA0AAHgoAAB5eXl5eXl5eXkA6Hl5eXl5eXl5eQBReSgAAHko8FB4DSQNeF7yT3iv8qF4DQAAeCgAAHl5eXl5eXl5eQDoeXl5eXl5eXl5AFF5KAAAeSjwUHgNJA14XvJPeK/yoXgNAAB4KAAAeXl5eXl5eXl5AOh5eXl5eXl5eXkAUXkoAAB5KPBQeA0kDXhe8k94r/KheA0AAHgoAAB5eXl5eXl5eXkA6Hl5eXl5eXl5eQBReSgAAHko8FB4DSQNeF7yT3iv8qF4DQAAeCgAAHl5eXl5eXl5eQDoeXl5eXl5eXl5AFF5KAAAeSjwUHgNJA14XvJPeK/yoXgNAAB4KAAAeXl5eXl5eXl5AOh5eXl5eXl5eXkAUXkoAAB5KPBQeA0kDXhe8k94r/KheA0AAHgoAAB5eXl5eXl5eXkA6Hl5eXl5eXl5eQBReSgAAHko8FB4DSQNeF7yT3iv8qF4DQAAeCgAAHl5eXl5eXl5eQDoAAAAAHUEUQF4pscoeLC/KYGlvyiBpW4MnKVuKJyubnmcsnd5n7J3zaGybg2HoqcBAKgAAAAAdQ1sAXhexw2Bp78pgaa/KIGlbiicpW4onKVufJyud16fsndeoLJ3Xo6lbgEAsAAAAAB1DWwBeHnHDYGnviiBpr8pgaVuKIGlbgycpW55nK5ufJ+yd12fsnevmKZuBAC4AAAAAHV5dQF4eckoeLDHKIGwvymBpb8ogaVuKJ+ud3zxsubyJKV3hefEAgCXpsh9AKgAAAAAdXl2DXh5eSh4eccogae/KIGmvyiBpW4ooK53hfHN7/IAosiF5+ACAJam430AuAAAAAB1KHkEeHl5KHh5yiiBsMcogbC/KYGuvyicrneF8c3v8gCiyIXw4AIAlqbjzgC4AAAAAHV5eQR4eXkoeHnKKHiwxyiBsL8pnK6/KJ2ud4XxsubyAKJ3hfDgAgCWpuPXALgAAAAAdSd5BHh5eSiBeXkoeHnHKIGnyCmcr8gpoK7IfPHM5vIAoneF8OACAJam5tcAwAAAAAB1J3AEeHl5KIF5eSh4eccogafIKJyvyCmgrsh98czm8gCid3zw4AIAlqbm1wC4AAAAAHV1eQR4eXkogXl5KHh5xyiBp8gonK/IKaCuyH3xzObyAKJ3hfDgAgCWpubXALgAAAAAdXV5BHh5eSiBeXkoeHnHKIGnyCicr8gpoK7IffHM5vIAond88OACAJam5tcAuFTmUAmmeu5eowLhW6ZTvXiny9zPAfKh6ijwNZCd2CCIMgBR5Q4GDZQsYRINKlgzYgBYDOlQdad68V6mBeFepgLYeFbm3MkB8lDqJfA1kJvYIJEyAFHlEQ8MlBAQGHwnBDN0AFgM8jV4YnrxXqcF4VWmAth4VsuL5ALyUOod8Bp+kr0dkCkAUZQRDwxDKhAYLCUDGHEAUCfyNclhfaBeVgXtwVUC2HgFeovkAvJQ7W7wGn6VvRyQLABRnSsYDCgoDxhxJgwYwgBQJPAayRh9oVViBe3BXgLheQd6Q+QF8VDwbu0afoxsHH59AFExLBhdKCYPaXp3DGm/AFAk8BrJM31QVRER7cENBeHKEHpD5AXxUPBx7RrS3WwBgX0AUTEyGGANJg9pem4JaccAUBvtEckwfTXBKxHtwQ4FkMoQcUDlCPBQ8FbtGsnFUgEwegBRMS8YYF5uD2nIdABgdgBQbO0IyUiFNcE0Ee2+DgiQxw10QOUI8FDwWeoaeMVSATB9CVEWKRVgXnEPacd0AGB1AFBs6gjJSIU1wTQR7r4OCJnHDXRA5QjwUPBZ6hp4zlIBMH0JURYpFWBecQxpx3QBYHUAUGzqCMlIhTXBNBHuvg4ImccNdEDlCPBQ8FnqGnjOUgEwfQlRFikVYF5xDGnHdAFgdQBQbOoIyUiFNcE0Ee6+DgiZxw10QOUI8FDwWeoaeM5SATB9CVEWKRVgXnEMacd0AWB1AFAlk1Fw7ZiBvhWc8WsWG6AaMocIEHHYCPLC3VnKUqZxABEECKPuFlnX4hV71uBJyasAMHpnvVXu18ZTLerWNZzYNBmY2BkVxb4Q8nSqEcsAYcUAKBAjUu0yWNfiQcDxxZXGXgAofX9RX+XXbVY24Z5Qk76gM5ijGTBioxrxfbMaeQAZvAEnFmoD4ikYoNo7XZ2z5r0lACh9Q1IO5aFuEYfY76Hho55L1qNNP2tWMvBpGTV7ADBqAnkwhAPamBXxp8UJ72vObikAKIVwASvLoVYQo6LpoMZV75rVBESQNAdH7YQ0UIEAS04FdkJLCsJ9SO1ZsxvlNc5TdAAohcoDK8vyWBBSU+nyvQXp4pwF6b1PEJfhSEyffgGQSxBukZkJp9eR7RGGHedPhFl8ACibXgQwevIQMQUC1+9tDufdmRDMvqAw1dia7fCQAcbqD3DB4R5iodrhGDRWyZ+ECIUAKJJ5C4F68hcxBQXX8lMR1cLhENWk7jDS2djk6ogEveIwc8HZHxmhwuEzn1jP7ZwZggAgknkUgXryFzEFBNfyUxHVwuEQ1aTuMNLZ2OTqiAS94jBzwdkfGaHB4TOfWM/tnBmCACCSeRSBevIXMQUE1/JTEdXC4RDVpO4w0tnY5OqIBL3iMHPB2R8ZocHhM59Yz+2cGYIAIJJ5FIF68hcxBQTX8lMR1cLhENWk7jDS2djk6ogEveIwc8HZHxmhweEzn1jP7ZwZggAg</MediaData64></InlineMedia></MediaLocator>
     </RelatedMaterial>
     <RelatedMaterial>
      <MaterialType><Name>audio fingerprint</Name></MaterialType>
      <MediaLocator><InlineMedia type="application/x-mp7gen-audio-fingerprint"><MediaData64>TTdBRgEVAAAAAAAAACYmIyMAADAgLiUAMSAmKAAAImNjZQVnRWeHZ79n7mf5aDhq42v7bN5tN26PbtVul2/Pb4R0IqGAqsm0LbaEtnC7U705xPfH3M2lzvPOR8+Gz9fXntxd3l/fp9/n3+YWVx1sH+8fGSFiIr8kfSbEJk0nVy4FL6U23lVtVl5X91fRWS5ePl+TYg9mpcTR1TPWk9Yx2YDbQtzk3GLd+t6F383fTOeQ6lru5fcuDs4VlRZ1FygZ4x6vH+4fFCdOLy9ej17OZc9mN4bjiiyMrIwdjYeN+pGVk9LACsJvyeHSmNMe1c7XMdy25+HoPu3O9279kwRTCjgL+AsWDY8Nrg/mDzMk7iS8KbUqvCwmLe9qY4eMh7WHzIenigaOIo91j92PHZZClkmXnZ1lnryeCJ9WoX2l2KarrrwB/wNXBzYOlA7fFGcV1hWJGn4bPhzyHn0fMCEyL70v5z8TR11HlkdYYuRmcXvWfEKEdoXdhUKGlIbthvyGQ4e/h/eHmIoGjmyOFY9/j5ePH5VZod/P8dg/3yPidudX74cDxB5nH/QmdieOJ8ApJi9GL9s2FTeaPhtGXEYjU+JVeFr/XL9jNWSlZFRloWW/dqh4w30ffzZ/n4fXh+eHf4/rF+IZdh+GH54fzR87JZQlvSUEJy0nkSgnLrYuVi+KMVIygDMTNe41zDb4Oj5GdUZxTNFMdE3bTghUz12GXrVeTWNutca1J7Z8yU/Nj81z0DvS3NJm097TRNSk1DUE7wSSKAEzXjUuN7837j5rQTNCOER/RVBLyEuRTDZNamCff3OoUqlVq+erP62HrcatBq5MrmSu3q+Bspy267Ytt7u+FL9Fv5+/u0s8TL5MPk2UTeNNLE52TrdOIlP9VI9W9lYFVy1XPFd3V+BZwFpxWwlchFxdXbNd+11NXs5euGjLmPGZ1Jofnm7tv+6U9r73+fqw+0n8yvw7/Zr98P1D/tT+FP9W/47/7v/hABsCdz9XT9ZjzmUvZ4topGllahRrnWsHbDdth20Xbm+Hj4/Gn96f7p+mp7+nd6/o2K/e7t4R4nXv5u9d98z3Bg8zD5QPuDGROkQ71TtPPAw+ST6LPsU+/j4tP14/xUXLgmOD7YOVnJOgqqEppPakT6U+pyCrbq/Hr5e3obuKwK3H18eRyVjSvtfn12sAbAHOAjcEjgztLS42xz0tUpZToHEYc7Z/Z4d2j46PiZKykx2XRpfMngaf0KIjpGKkkqR8pqanv6dBq8msQ64btWS1jbW1tey1FLZDve7zAAAAADIvMBsAADAkKioAKiwqLwAA</MediaData64></InlineMedia></MediaLocator>
     </RelatedMaterial>
     <RelatedMaterial>
      <MaterialType><Name>picture vectors</Name></MaterialType>
      <MediaLocator><InlineMedia type="application/x-mp7gen-picture-vectors"><MediaData64>TVBWMQQAAAAAAwAAeAEFwd2qZlcRBdA5q2qtvb/T6abzA1EkV4JEBUHw1msJkvfKY/kIeQzvYtKnz7f3WlU1HQMA/uvAzwfw8wH85z3w8Wvg49fAT78DfvoO+Ok74Ps/At9/D/B2gXaoLbuz9aLrCLJAZ7N60SaAd8m24yGcDvbRZlYQHTmI2wqADv7Q7ubj9N7hbQKYb31b+ogUxDDK1SUM2g7rM9RH0VdNaz0unzuxlvfft2qqzdKjY9yxrcZ7+US5T/V+KHfKYawRjrTxoNvlt1unHUlgg8vhOtqsZ4SpEpM2elQGz0iMe1V4q5DK1bEl9b3vrptLzlxELHTdd8efZD06ZtoC4Xu10GqBLi8wdiPtkCHSccTbWQqmpY1tGqVd1qUuoj2DRRM9ueCMkAOzZr+YPcpcrhbbIjd2L2HsVtOSc3P3mz3vabrCxb7lM7jXFNi6ZqGY3nwxCXYyhiCkGlZxytrLENjRq4471jGObgGOp197WFwnH05aYuaWLL1+8zCn5bhmdY/zjVfZC09jCZRbBSTxHoqJJbbm0/PYEpOzlSzDw68+y/qzHTugTVvs+ewjPpYdss5lC7I73npnu77SnlmkWnhmnlZb6bvRY2/dYGN+8W7UgTchbUT3oHljh3Znu7rY2uj/ZTt4oMPj34aFIiq3b0TSSuzSwqruvY6nR8sqYkMwS55HJkfbYx0bH6dur1qoyQhrd+u2rr/NrmNHodDn2JI9b65dPHtbhwMJqwF+cAO2Hj6UDo8o/9aavNNwtEr9z23g8Hq8sTYT9iyfe+5a+nLAIu3AG4UElszipA2vM99NzyX0Bbjod95c82Bfjhc04kZTpl3ZkHKaxYfc1VEEanjpWbebiriDrBekfsEI5c0/KDg7AQinFCVP20eUP/wVLk+NtDb2WeHgW5C5A7pzeAlOyGSUtRvunJPvUvJgUKtsDaxzvr81Hh7+4q6Q2tvgb3jze+zKgVNuLsWrK5TnEHyDbuywO6yeN4W94BiHIS581aB6VWzXKby3ggN2M+xyx5iHVVh+EzpKurQyt3WrkzIjsQZ2r/pcjxB19BO2Nq5KK9o5ezErpe1Ue2G8Wo6rC7YO2pT1GrqxDi8jzB7as7iuvuBfPO+64xM0//KM4v0OAx4lvW7btjPOWpYvq3y9gIHvuIWp3ACGZTrftCz2dj2yrEYdd/aBLz6LHFs03r1L8xzTP7+FuuW6/6y6d5DObZjNAZwyp0MDQYiiDVP0oqqBHvAz6H1SvcfrzpW1jnSzIg2Njs/6oRGUv8L6ahFUqDpkrcOHNSBRJR2+XZ+28kMuryFgfznZhl9cLrLzr2XdYXok0T2a2ZdmenadjA7jpNSCEnANq2WqlxZWdaiLsIEatG4HCRa3NN1GRk5BoDV8DLxCtXYIeEoLeAL1pk9m27PMZ32hwdy3vnd2V92NZu9p7WVkXcqQ8ZjewLLfI+4uv/nCEZEsYzeHRHoPdtMqwnL33NUKp0xjDnZ0l+e8pTnssQm89zYwMcLcJEukVJ7bEYYaxzTnwOGP6OrRC5Bdj+pjJAUJ1PxUAvqJ3M1WODUqu8LTxwvRbNcR/RWlaS3DrWT7jTCMkrlHezs62vpSw8H24yGRcYi2RRfFChp+zddhjcKF+8bw8nn6HuXDO7BMw+7SBzLdulIrkr+y1zer4rDfvOsI3CNuNFoVbo5QdGHS8K5KA+0ohCXyHRkM5nI0zHZrd4HSlyBTaUDK8uw5WF5Bd8Otf1kT2muEymhNXgZyWjc1YPCiNXYJPVbBItAn21V3A7pWW7fBDWW9hjUExI8V9B5b5kAbGrQGmzHKSlYshbkpO8h057cYjV0oHq44YEVHb8t/ENxmpWleTs5NwNGVb/dtmbEiMxZgeCqOcBmEC4VXGL1AcKllJuummWyYt9uhYYtkQsFuOSfZbUc2tvdqwaULi6Oj5QrKSfDN/hxOmkQrGZtHC16+AeOFp9TW6IeayB3vI7uCQFG+cReX4GSPjh6RbdxCwsNlbk/CIJ8VGvkIWLc40RZ02uceUTBxay6gallKQbV38p0iJ0E7OkOf3MEWPYWS9aaT9rSs7KqelmwZhsH6hSwSNcDTgxfjl+FXTtzDUae2iiAEmDRHs7isGsNVkjZcTrq7I7ur6ZcScClP+UV98O02UGamMG47wTa9UhmhOrgc9ksZv4NLbiFvwtdBFVfmGOftrm75y3Z/v2HlRg43onqIfAxZBQ6KKLOdTOArCwckMxFrb+s7roRcKNaPtpHeM/4PI/RTKw==</MediaData64></InlineMedia></MediaLocator>
     </RelatedMaterial>
    </CreationInformation>
    <MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT10S7N25F</MediaDuration></MediaTime>
    <TemporalDecomposition criteria="table of contents" gap="false" overlap="false">
     <VideoSegment id="scene-1">
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:scene"/>
      <CreationInformation><Creation><Title>The launch</Title></Creation></CreationInformation>
      <MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT4S22N25F</MediaDuration></MediaTime>
      <TemporalDecomposition criteria="shots" gap="false" overlap="false">
       <VideoSegment id="shot-1">
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT2S0N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-159 72 75 1 8 14 34 29 8 16 -4 22 7 11 0 22 0 1 1 2 -1 5 15 0 -4 5 1 0 -3 5 1 -4 0 0 0 1 1 2 1 2 1 1 1 3 1 15 4 5 3 0 2 5 2 0 3 0 0 0 0 -2 1 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-1.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT2S0N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT2S0N25F</MediaDuration></MediaTime><FractionalPresence></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-1.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAAAAAAAANgkIAAYAFAAJAAcABwAMAAcAEgAGABIACAAIAAQABwAOAAcACAALAAkABgACAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAEAEsAbwlCAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAACAD0JwQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:00:5F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-161 73 75 2 8 14 35 29 7 16 -7 22 8 11 2 22 0 1 1 2 -1 5 14 0 -3 5 1 0 -3 5 1 -4 0 0 0 1 1 2 1 2 1 1 1 3 2 15 4 5 2 0 2 3 3 3 3 0 0 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>6</YDCCoeff><CbDCCoeff>49</CbDCCoeff><CrDCCoeff>25</CrDCCoeff><YACCoeff27>16 16 12 16 13 16 16 16 16 18 16 20 16 17 16 16 16 16 16 15 15 16 14 16 15 16 17</YACCoeff27><CbACCoeff9>16 16 17 16 17 16 16 16 16</CbACCoeff9><CrACCoeff9>16 16 16 16 16 16 16 16 16</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 2 1 1 0 0 1 1 2 1 1 0 0 0 0 0 0 0 0 0 0 3 1 1 1 3 2 1 2 1 2 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>30</SpatialCoherency><Value><Percentage>30</Percentage><Index>20 30 70</Index></Value><Value><Percentage>1</Percentage><Index>245 249 253</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
       <VideoSegment id="shot-2">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:02:0F25</MediaTimePoint><MediaDuration>PT2S22N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-73 43 99 -26 -9 10 -6 17 4 9 -31 12 -4 14 5 20 -7 3 -3 2 -1 5 -15 0 -10 2 -6 2 -4 5 1 -4 3 -2 -1 2 1 3 -1 2 1 1 1 3 9 2 4 5 0 1 2 2 -1 2 3 -2 -1 0 0 -2 1 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity><DominantDirection>6</DominantDirection></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-2.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:02:0F25</MediaTimePoint><MediaDuration>PT1S24N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:02:0F25</MediaTimePoint><MediaDuration>PT1S24N25F</MediaDuration></MediaTime><FractionalPresence><TiltUp>127</TiltUp></FractionalPresence><AmountOfMotion><TiltUp>118</TiltUp></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-2.micro-2">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:03:24F25</MediaTimePoint><MediaDuration>PT0S23N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:03:24F25</MediaTimePoint><MediaDuration>PT0S23N25F</MediaDuration></MediaTime><FractionalPresence><Fixed>127</Fixed></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-2.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAAAqAAIAlQDEAVACJgGBAWoA2ACDAGQAEwAPAA0ABgALAAgAAwAGAAUAAgADAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQALABkABAB0AcYCXQVAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAARBboDnACXAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:02:20F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-71 40 103 -29 -8 12 -10 17 3 11 -31 12 -6 14 6 20 -7 3 -3 2 -2 5 -15 0 -11 2 -7 2 -3 5 1 -4 0 -1 0 -1 -1 1 1 2 0 1 1 3 9 2 4 5 -3 1 2 2 -1 1 3 -2 0 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>8</YDCCoeff><CbDCCoeff>44</CbDCCoeff><CrDCCoeff>24</CrDCCoeff><YACCoeff27>21 12 14 14 13 16 17 17 16 16 16 16 16 16 16 15 16 16 16 15 17 16 16 16 16 16 15</YACCoeff27><CbACCoeff9>17 19 14 16 16 16 15 15 17</CbACCoeff9><CrACCoeff9>15 14 18 16 16 16 16 17 15</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>3 0 1 1 2 0 0 0 0 0 0 0 0 0 0 1 0 0 0 1 2 0 2 0 2 2 0 1 0 1 2 0 0 2 1 1 0 1 1 1 1 1 0 1 2 4 0 1 1 1 3 0 0 0 1 2 0 0 0 2 2 3 4 2 4 2 3 2 2 3 2 2 0 1 0 1 1 0 0 1</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>25</SpatialCoherency><Value><Percentage>20</Percentage><Index>42 58 90</Index></Value><Value><Percentage>6</Percentage><Index>27 31 43</Index></Value><Value><Percentage>2</Percentage><Index>88 88 97</Index></Value><Value><Percentage>2</Percentage><Index>74 88 118</Index></Value><Value><Percentage>1</Percentage><Index>156 150 143</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
      </TemporalDecomposition>
     </VideoSegment>
     <VideoSegment id="scene-2">
      <Header xsi:type="DescriptionMetadataType"><Instrument><Tool href="urn:x-mp7gen:maker:person"><Name>person</Name></Tool></Instrument></Header>
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:scene"/>
      <MediaTime><MediaTimePoint>T00:00:04:22F25</MediaTimePoint><MediaDuration>PT5S10N25F</MediaDuration></MediaTime>
      <TemporalDecomposition criteria="shots" gap="false" overlap="false">
       <VideoSegment id="shot-3">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:04:22F25</MediaTimePoint><MediaDuration>PT2S17N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-93 -44 -79 63 33 14 22 37 31 13 11 15 39 14 19 21 -3 1 0 2 -15 5 0 8 -15 2 2 1 -15 5 1 -4 3 0 0 1 0 0 1 2 1 1 1 3 1 2 4 3 12 0 2 2 2 3 3 1 -7 0 0 -2 1 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-3.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:04:22F25</MediaTimePoint><MediaDuration>PT1S21N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:04:22F25</MediaTimePoint><MediaDuration>PT1S21N25F</MediaDuration></MediaTime><FractionalPresence><ZoomOut>127</ZoomOut></FractionalPresence><AmountOfMotion><ZoomOut>256</ZoomOut></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-3.micro-2">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:06:18F25</MediaTimePoint><MediaDuration>PT0S21N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:06:18F25</MediaTimePoint><MediaDuration>PT0S21N25F</MediaDuration></MediaTime><FractionalPresence><Fixed>127</Fixed></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-3.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAABQArAGMATgB6AAIAVwBsAGABEQDoALkAVACrAIUA+gBmAHcAZwAjADoAIwARABYAHQAAAEgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAEANABfADkCYQO/ATsBGADAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAEgBkAJ4BKQDCAlACaQDsAVwAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:05:15F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-95 -44 -81 61 33 14 22 36 31 13 11 15 41 14 19 22 -3 1 0 2 -15 5 0 7 -15 2 2 0 -15 5 1 -4 3 0 0 1 0 0 1 2 1 1 1 3 1 2 4 2 13 0 2 2 2 3 3 0 -4 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>21</YDCCoeff><CbDCCoeff>10</CbDCCoeff><CrDCCoeff>57</CrDCCoeff><YACCoeff27>12 26 14 15 14 17 8 15 15 18 17 17 14 18 16 14 17 16 16 16 14 16 12 15 14 16 18</YACCoeff27><CbACCoeff9>17 12 19 15 13 16 19 17 17</CbACCoeff9><CrACCoeff9>17 15 12 17 21 16 15 15 16</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>1 2 7 1 7 1 3 6 0 1 1 2 2 7 2 2 1 3 3 5 3 1 6 1 4 2 2 5 3 3 3 1 3 7 2 2 2 5 3 4 4 0 6 2 2 1 3 2 6 4 1 3 5 1 4 3 1 3 2 3 4 0 3 5 3 2 0 2 2 3 3 1 5 3 4 2 1 5 4 5</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>21</SpatialCoherency><Value><Percentage>8</Percentage><Index>179 91 45</Index></Value><Value><Percentage>7</Percentage><Index>166 45 17</Index></Value><Value><Percentage>5</Percentage><Index>196 126 80</Index></Value><Value><Percentage>3</Percentage><Index>94 24 12</Index></Value><Value><Percentage>3</Percentage><Index>43 9 4</Index></Value><Value><Percentage>2</Percentage><Index>222 182 149</Index></Value><Value><Percentage>1</Percentage><Index>250 231 212</Index></Value><Value><Percentage>1</Percentage><Index>231 145 57</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
       <VideoSegment id="shot-4">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:07:14F25</MediaTimePoint><MediaDuration>PT2S18N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-86 -49 -86 61 24 15 21 25 15 12 10 22 -6 14 19 18 -7 1 1 4 -15 4 0 0 -15 2 2 4 -15 5 1 -4 3 -1 0 1 0 -1 0 5 12 0 0 3 1 2 4 5 -15 0 2 2 2 3 3 -4 -15 -1 0 -2 1 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity><DominantDirection>0</DominantDirection></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-4.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:07:14F25</MediaTimePoint><MediaDuration>PT1S22N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:07:14F25</MediaTimePoint><MediaDuration>PT1S22N25F</MediaDuration></MediaTime><FractionalPresence><PanLeft>127</PanLeft></FractionalPresence><AmountOfMotion><PanLeft>192</PanLeft></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-4.micro-2">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:09:11F25</MediaTimePoint><MediaDuration>PT0S21N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:09:11F25</MediaTimePoint><MediaDuration>PT0S21N25F</MediaDuration></MediaTime><FractionalPresence><Fixed>127</Fixed></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-4.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAwAFAA4AEAAZACYAOgA1ACYASwCMAOMBBAFaAWABTgEFAMwAXQAQAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAADAAIgGcBMICDQFDAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAMAKQAQAkIFlwHqAAEAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:08:7F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-86 -48 -88 60 17 16 21 26 13 11 10 23 -7 14 19 18 -7 1 -1 5 -15 3 0 0 -15 2 2 4 -15 5 1 -4 3 -2 0 1 -1 0 1 3 11 -2 -1 3 1 2 4 5 -15 0 2 2 2 3 3 -2 -15 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>25</YDCCoeff><CbDCCoeff>14</CbDCCoeff><CrDCCoeff>49</CrDCCoeff><YACCoeff27>15 15 17 15 18 16 15 17 15 16 17 16 18 16 16 16 15 15 17 16 15 16 17 16 15 15 15</YACCoeff27><CbACCoeff9>13 17 17 16 20 15 14 16 15</CbACCoeff9><CrACCoeff9>18 15 16 16 14 17 18 16 17</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>2 3 6 6 5 4 2 6 6 6 6 1 5 6 4 3 2 3 5 2 3 2 5 6 5 5 2 6 6 4 5 1 6 5 5 3 4 6 5 1 2 4 3 7 3 4 4 5 5 5 5 2 4 4 5 1 4 6 3 1 1 4 3 6 1 2 4 5 6 4 3 2 6 7 4 4 2 3 7 1</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>18</SpatialCoherency><Value><Percentage>13</Percentage><Index>150 106 70</Index></Value><Value><Percentage>7</Percentage><Index>177 137 107</Index></Value><Value><Percentage>3</Percentage><Index>174 150 142</Index></Value><Value><Percentage>3</Percentage><Index>130 104 92</Index></Value><Value><Percentage>3</Percentage><Index>116 70 35</Index></Value><Value><Percentage>1</Percentage><Index>82 52 32</Index></Value><Value><Percentage>1</Percentage><Index>36 23 14</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
      </TemporalDecomposition>
     </VideoSegment>
    </TemporalDecomposition>
    <SpatioTemporalDecomposition id="pictures" criteria="pictures" gap="true" overlap="true">
     <MovingRegion id="pictures.cue-1">
      <TextAnnotation confidence="0.95"><KeywordAnnotation><Keyword>title card</Keyword></KeywordAnnotation></TextAnnotation>
      <SpatioTemporalLocator><MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT2S0N25F</MediaDuration></MediaTime></SpatioTemporalLocator>
     </MovingRegion>
     <MovingRegion id="pictures.cue-2">
      <TextAnnotation confidence="0.99"><KeywordAnnotation><Keyword>close-up</Keyword></KeywordAnnotation></TextAnnotation>
      <SpatioTemporalLocator><MediaTime><MediaTimePoint>T00:00:07:14F25</MediaTimePoint><MediaDuration>PT2S18N25F</MediaDuration></MediaTime></SpatioTemporalLocator>
     </MovingRegion>
    </SpatioTemporalDecomposition>
    <SpatioTemporalDecomposition id="writing" criteria="writing" gap="true" overlap="true">
     <MovingRegion id="writing.cue-1" xsi:type="VideoTextType" textType="superimposed">
      <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
      <SpatioTemporalLocator><MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT1S22N25F</MediaDuration></MediaTime></SpatioTemporalLocator>
      <Text>THE WEEK
IN PICTURES</Text>
     </MovingRegion>
     <MovingRegion id="writing.cue-2" xsi:type="VideoTextType" textType="superimposed">
      <Header xsi:type="DescriptionMetadataType"><Confidence>0.98</Confidence></Header>
      <SpatioTemporalLocator><MediaTime><MediaTimePoint>T00:00:02:22F25</MediaTimePoint><MediaDuration>PT2S0N25F</MediaDuration></MediaTime></SpatioTemporalLocator>
      <Text>Cape Canaveral, Florida</Text>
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
 <Description xsi:type="ContentEntityType">
  <MultimediaContent xsi:type="AudioType">
   <Audio>
    <TemporalDecomposition id="speech" criteria="speech" gap="true" overlap="true">
     <AudioSegment id="speech.cue-1">
      <Header xsi:type="DescriptionMetadataType"><Instrument><Tool href="urn:x-mp7gen:maker:words"><Name>words</Name></Tool><Setting name="span" value="2016 1840"/><Setting name="times" value="The 0 280 rocket 280 600 is 600 820 ready 820 1060 for 1060 1360 launch. 1360 1840"/></Instrument></Header>
      <TextAnnotation confidence="0.93"><FreeTextAnnotation xml:lang="en">The rocket is ready for launch.</FreeTextAnnotation></TextAnnotation>
      <MediaTime><MediaTimePoint>T00:00:02:2F125</MediaTimePoint><MediaDuration>PT1S21N25F</MediaDuration></MediaTime>
     </AudioSegment>
     <AudioSegment id="speech.cue-2">
      <Header xsi:type="DescriptionMetadataType"><Instrument><Tool href="urn:x-mp7gen:maker:words"><Name>words</Name></Tool><Setting name="span" value="5120 4476"/><Setting name="times" value="The 0 120 engineers 120 600 stop 680 1160 for 1160 1480 coffee 1480 1880 and 2496 2776 the 2776 2936 cat 2936 3096 has 3096 3336 seen 3336 3596 it 3596 3796 all 3796 3976 before. 3976 4476"/></Instrument></Header>
      <TextAnnotation confidence="0.9"><FreeTextAnnotation xml:lang="en">The engineers stop for coffee and the cat has seen it all before.</FreeTextAnnotation></TextAnnotation>
      <MediaTime><MediaTimePoint>T00:00:05:3F25</MediaTimePoint><MediaDuration>PT4S119N250F</MediaDuration></MediaTime>
     </AudioSegment>
    </TemporalDecomposition>
   </Audio>
  </MultimediaContent>
 </Description>
 <Description xsi:type="ContentEntityType">
  <MultimediaContent xsi:type="AudioType">
   <Audio>
    <TemporalDecomposition id="audio" criteria="audio" gap="true" overlap="true">
     <AudioSegment id="audio.cue-1">
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:silence"/>
      <MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT2S22N125F</MediaDuration></MediaTime>
      <AudioDescriptor xsi:type="SilenceType"/>
     </AudioSegment>
     <AudioSegment id="audio.cue-2">
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:speech"/>
      <MediaTime><MediaTimePoint>T00:00:02:22F125</MediaTimePoint><MediaDuration>PT7S17N25F</MediaDuration></MediaTime>
     </AudioSegment>
    </TemporalDecomposition>
   </Audio>
  </MultimediaContent>
 </Description>
</Mpeg7>
