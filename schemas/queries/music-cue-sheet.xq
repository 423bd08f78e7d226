(: Each passage of music with its timecodes, for clearing rights. :)
import module namespace mp7gen = "urn:x-mp7gen:functions" at "../mp7gen.xqm";

for $cue in collection() ! mp7gen:get-cues(., 'audio')[mp7gen:get-text(.) = 'music']
return map {
  'description': mp7gen:get-file-name($cue),
  'title': mp7gen:get-title($cue),
  'in': mp7gen:get-start-timecode($cue),
  'out': mp7gen:get-end-timecode($cue),
  'seconds': mp7gen:get-duration($cue)
}
