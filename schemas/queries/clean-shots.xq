(: Shots of at least $seconds with no on-screen text, in videos whose on-screen text has been read. :)
import module namespace mp7gen = "urn:x-mp7gen:functions" at "../mp7gen.xqm";
declare namespace mpeg7 = "urn:mpeg:mpeg7:schema:2004";
declare variable $seconds as xs:decimal external := 5;

for $description in collection()
where $description/mpeg7:Mpeg7/mpeg7:DescriptionMetadata/mpeg7:Instrument/mpeg7:Tool/@href = 'urn:x-mp7gen:maker:writing'
return mp7gen:get-shots($description)[mp7gen:get-duration(.) >= $seconds][empty(mp7gen:get-cues-during(., 'writing'))]
