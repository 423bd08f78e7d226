(: How long each named speaker speaks, and in how many descriptions. Speech is used if there are no named subtitles. :)
import module namespace mp7gen = "urn:x-mp7gen:functions" at "../mp7gen.xqm";

for $row in collection() ! (
  let $subtitles := mp7gen:get-cues(., 'subtitles')[mp7gen:get-speaker(.)]
  for $cue in if ($subtitles) then $subtitles else mp7gen:get-cues(., 'speech')[mp7gen:get-speaker(.)]
  group by $speaker := mp7gen:get-speaker($cue)
  return map { 'speaker': $speaker, 'seconds': sum($cue ! mp7gen:get-duration(.)) }
)
group by $speaker := $row?speaker
order by sum($row?seconds) descending, $speaker
return map { 'speaker': $speaker, 'descriptions': count($row), 'seconds': sum($row?seconds) }
