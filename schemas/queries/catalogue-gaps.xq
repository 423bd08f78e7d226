(: The descriptions that lack an identifier, a title, a date or a rights statement. :)
import module namespace mp7gen = "urn:x-mp7gen:functions" at "../mp7gen.xqm";
declare namespace mpeg7 = "urn:mpeg:mpeg7:schema:2004";

for $video in collection() ! mp7gen:get-video(.)
let $missing := (
  'identifier'[not($video/mpeg7:MediaInformation/mpeg7:MediaIdentification/mpeg7:EntityIdentifier/normalize-space())],
  'title'[empty(mp7gen:get-title($video))],
  'date'[empty(mp7gen:get-year($video))],
  'rights'[empty($video/mpeg7:CreationInformation/mpeg7:Creation/mpeg7:CopyrightString[normalize-space()])]
)
where exists($missing)
return map { 'description': mp7gen:get-file-name($video), 'missing': string-join($missing, ', ') }
