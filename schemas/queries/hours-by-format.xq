(: The hours held in each container and video codec, for planning a migration. :)
import module namespace mp7gen = "urn:x-mp7gen:functions" at "../mp7gen.xqm";
declare namespace mpeg7 = "urn:mpeg:mpeg7:schema:2004";

for $row in collection() ! mp7gen:get-video(.) ! (
  let $format := head(mpeg7:MediaInformation/mpeg7:MediaProfile/mpeg7:MediaFormat)
  return map {
    'container': string(head($format/mpeg7:FileFormat/mpeg7:Name)),
    'codec': string(head($format/mpeg7:VisualCoding/mpeg7:Format/mpeg7:Name)),
    'seconds': mp7gen:get-duration(.)
  }
)
group by $container := $row?container, $codec := $row?codec
order by sum($row?seconds) descending, $container, $codec
return map { 'container': $container, 'codec': $codec, 'files': count($row), 'hours': round(sum($row?seconds) div 3600, 3) }
