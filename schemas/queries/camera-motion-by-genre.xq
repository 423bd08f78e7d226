(: The number of shots in each genre, by their main camera motion. :)
import module namespace mp7gen = "urn:x-mp7gen:functions" at "../mp7gen.xqm";
declare namespace mpeg7 = "urn:mpeg:mpeg7:schema:2004";

for $row in collection() ! (
  let $motions := mp7gen:get-shots(.) ! mp7gen:get-main-motion(.)
  for $genre in mp7gen:get-video(.)/mpeg7:CreationInformation/mpeg7:Classification/mpeg7:Genre/mpeg7:Name/string()
  for $motion in distinct-values($motions)
  return map { 'genre': $genre, 'motion': $motion, 'shots': count($motions[. = $motion]) }
)
group by $genre := $row?genre, $motion := $row?motion
order by $genre, sum($row?shots) descending, $motion
return map { 'genre': $genre, 'motion': $motion, 'shots': sum($row?shots) }
