<?xml version="1.0" encoding="UTF-8"?>
<!-- The terms of StructuralUnit in mp7gen's descriptions. A term's href is the scheme's URI, a colon and its termID. -->
<Mpeg7 xmlns="urn:mpeg:mpeg7:schema:2004" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <Description xsi:type="ClassificationSchemeDescriptionType">
    <ClassificationScheme uri="urn:x-mp7gen:cs:StructuralUnitCS:2027">
      <Term termID="video">
        <Name xml:lang="en">Video</Name>
        <Definition xml:lang="en">The whole video.</Definition>
      </Term>
      <Term termID="audio">
        <Name xml:lang="en">Audio</Name>
        <Definition xml:lang="en">The whole of an audio recording. Its scenes are sections, and its shots are passages between pauses or changes of audio class.</Definition>
      </Term>
      <Term termID="scene">
        <Name xml:lang="en">Scene</Name>
        <Definition xml:lang="en">Neighbouring shots that belong together: the top level of the table of contents.</Definition>
      </Term>
      <Term termID="group">
        <Name xml:lang="en">Group</Name>
        <Definition xml:lang="en">Neighbouring shots within a scene or another group.</Definition>
      </Term>
      <Term termID="shot">
        <Name xml:lang="en">Shot</Name>
        <Definition xml:lang="en">The frames between two transitions.</Definition>
      </Term>
      <Term termID="microsegment">
        <Name xml:lang="en">Micro-segment</Name>
        <Definition xml:lang="en">A part of a shot with one kind of camera motion.</Definition>
      </Term>
      <Term termID="keyframe">
        <Name xml:lang="en">Keyframe</Name>
        <Definition xml:lang="en">One frame that stands for a part of a shot.</Definition>
      </Term>
      <Term termID="cut">
        <Name xml:lang="en">Cut</Name>
        <Definition xml:lang="en">An abrupt transition. mp7gen does not write it: every boundary outside a gradual transition is a cut.</Definition>
      </Term>
      <Term termID="dissolve">
        <Name xml:lang="en">Dissolve</Name>
        <Definition xml:lang="en">A transition that blends one shot into the next.</Definition>
      </Term>
      <Term termID="fade">
        <Name xml:lang="en">Fade</Name>
        <Definition xml:lang="en">A transition through a blank picture.</Definition>
      </Term>
      <Term termID="wipe">
        <Name xml:lang="en">Wipe</Name>
        <Definition xml:lang="en">A transition in which the next shot takes over the picture part by part.</Definition>
      </Term>
      <Term termID="gradual">
        <Name xml:lang="en">Gradual transition</Name>
        <Definition xml:lang="en">A gradual transition of another kind.</Definition>
      </Term>
      <Term termID="black">
        <Name xml:lang="en">Black</Name>
        <Definition xml:lang="en">Time in which the picture is black.</Definition>
      </Term>
      <Term termID="colour-bars">
        <Name xml:lang="en">Colour bars</Name>
        <Definition xml:lang="en">Time in which the picture is a test pattern of colour bars.</Definition>
      </Term>
      <Term termID="snow">
        <Name xml:lang="en">Snow</Name>
        <Definition xml:lang="en">Time in which the picture is the noise of a tape or a receiver with no signal.</Definition>
      </Term>
      <Term termID="leader">
        <Name xml:lang="en">Leader</Name>
        <Definition xml:lang="en">A countdown or a clock before the programme.</Definition>
      </Term>
      <Term termID="credits">
        <Name xml:lang="en">Credits</Name>
        <Definition xml:lang="en">Time in which text rolls past.</Definition>
      </Term>
      <Term termID="lost">
        <Name xml:lang="en">Lost</Name>
        <Definition xml:lang="en">Time whose pictures, or in an audio recording whose samples, are damaged or missing.</Definition>
      </Term>
      <Term termID="break">
        <Name xml:lang="en">Break</Name>
        <Definition xml:lang="en">The first frame after the timestamps reset or jumped, or the picture's size changed.</Definition>
      </Term>
      <Term termID="speech">
        <Name xml:lang="en">Speech</Name>
        <Definition xml:lang="en">Time in which someone speaks, with or without music.</Definition>
      </Term>
      <Term termID="music">
        <Name xml:lang="en">Music</Name>
        <Definition xml:lang="en">Time in which music is played or sung.</Definition>
      </Term>
      <Term termID="silence">
        <Name xml:lang="en">Silence</Name>
        <Definition xml:lang="en">Time in which there is no sound, or only low, steady noise.</Definition>
      </Term>
      <Term termID="tone">
        <Name xml:lang="en">Tone</Name>
        <Definition xml:lang="en">Time in which the sound is a steady sine wave, such as a line-up tone.</Definition>
      </Term>
    </ClassificationScheme>
  </Description>
</Mpeg7>
