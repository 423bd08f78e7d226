(: The average shot length of each decade. Audio recordings are left out, as are videos whose date is missing or spans
   more than ten years. :)
import module namespace mp7gen = "urn:x-mp7gen:functions" at "../mp7gen.xqm";
declare namespace mpeg7 = "urn:mpeg:mpeg7:schema:2004";

for $video in collection()[mp7gen:get-video(.)/self::mpeg7:Video] ! (
  let $durations := mp7gen:get-shots(.) ! mp7gen:get-duration(.)
  let $range := mp7gen:get-video(.)/mpeg7:CreationInformation/mpeg7:Creation/mpeg7:CreationCoordinates/mpeg7:Date/mpeg7:Duration
  where empty($range[. castable as xs:dayTimeDuration][xs:dayTimeDuration(.) > xs:dayTimeDuration('P3653D')])
  return map { 'year': mp7gen:get-year(.), 'shots': count($durations), 'seconds': sum($durations) }
)
where exists($video?year) and $video?shots > 0
group by $decade := $video?year idiv 10 * 10
order by $decade
return map {
  'decade': $decade,
  'videos': count($video),
  'shots': sum($video?shots),
  'average_seconds': round(sum($video?seconds) div sum($video?shots), 2)
}
