(: The pans during a cue of speech or subtitles that contains $words. The phrase may continue into the next cue. :)
import module namespace mp7gen = "urn:x-mp7gen:functions" at "../mp7gen.xqm";
declare variable $words as xs:string external;

for $description in collection()
let $cues :=
  for $cue in mp7gen:get-cues($description, ('speech', 'subtitles'))
  let $text := mp7gen:get-text($cue), $next := $cue/following-sibling::*[1]
  return
    if (mp7gen:contains-words($text, $words)) then $cue
    else if (mp7gen:contains-words($text || ' ' || mp7gen:get-text($next), $words)) then
      ($cue, $next)[not(mp7gen:contains-words(mp7gen:get-text($next), $words))]
    else ()
where exists($cues)
return mp7gen:get-micro-segments($description)
  [mp7gen:get-motions(.) = ('pan-left', 'pan-right')]
  [mp7gen:filter-overlapping($cues, .)]
