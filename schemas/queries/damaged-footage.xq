(: The descriptions with lost frames or snow, the most damaged first. :)
import module namespace mp7gen = "urn:x-mp7gen:functions" at "../mp7gen.xqm";

for $row in collection() ! (
  let $stretches := mp7gen:get-stretches(.)[mp7gen:get-kind(.) = ('lost', 'snow')]
  where exists($stretches)
  return map {
    'description': mp7gen:get-file-name(.),
    'stretches': count($stretches),
    'seconds': sum($stretches ! mp7gen:get-duration(.)),
    'first': mp7gen:get-start-timecode(head($stretches))
  }
)
order by $row?seconds descending, $row?description
return $row
