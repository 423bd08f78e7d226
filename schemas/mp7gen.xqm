xquery version "3.1";

(: Functions for MPEG-7 descriptions, in standard XQuery 3.1. docs/xquery.md is the reference.

   Every function body is also an XPath 3.1 expression, because `mp7gen query` converts the functions to XSLT.
   Times are decimal seconds, rounded to a microsecond so that adjacent segments have equal boundaries. :)
module namespace mp7gen = "urn:x-mp7gen:functions";

declare namespace mpeg7 = "urn:mpeg:mpeg7:schema:2004";

(: Times :)

(: Convert a time point (T00:01:02:12F25) or a duration (PT4S7N25F) to unrounded seconds. A date is ignored.
   $unit is the length of a fraction if $text has no F denominator. :)
declare %private function mp7gen:parse-seconds($text as xs:string, $unit as xs:decimal?) as xs:decimal {
  let $is-duration := contains($text, 'P'),
      $pattern :=
        if ($is-duration) then '^-?P(\d+D)?T?(\d+H)?(\d+M)?(\d+([.,]\d+)?S)?(\d+N)?(\d+F)?(Z|[-+]\d\d:\d\dZ?)?$'
        else '^[-\d]*T\d+$|^([-\d]*T)?\d+:\d+(:\d+([:.,]\d+)?)?(F\d+)?(Z|[-+]\d\d:\d\d)?$'
  return
    if (not(matches($text, $pattern))) then
      error(xs:QName('mp7gen:time'), '"' || $text || '" is not a time such as T00:01:02:12F25 or PT4S7N25F')
    else
      (: The fields are: days, hours, minutes, seconds, fraction count, fractions per second. :)
      let $fields := tokenize(translate(
            if ($is-duration) then
              replace($text, '^-?P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.,]+)S)?(?:(\d+)N)?(?:(\d+)F)?.*$',
                      '0$1 0$2 0$3 0$4 0$5 0$6')
            else
              replace($text, '^(?:[-\d]*T)?(\d+)(?::(\d+))?(?::(\d+(?:[.,]\d+(?:$|[-+Z]))?))?(?:[:.,](\d+))?(?:F(\d+))?.*$',
                      '0 0$1 0$2 0$3 0$4 0$5'),
            ',-+Z', '.'), ' ') ! xs:decimal(.),
          $fraction :=
            if ($fields[5] = 0) then 0
            else if ($fields[6] > 0) then $fields[5] div $fields[6]
            else if (exists($unit)) then $fields[5] * $unit
            else error(xs:QName('mp7gen:time'), '"' || $text || '" does not say how many fractions make a second')
      return
        (if (starts-with($text, '-P')) then -1 else 1)
        * ((($fields[1] * 24 + $fields[2]) * 60 + $fields[3]) * 60 + $fields[4] + $fraction)
};

(: The first rounding removes the error of decimal division, which could otherwise decide a tie. :)
declare %private function mp7gen:round-seconds($seconds as xs:decimal?) as xs:decimal? {
  round(round($seconds, 12), 6)
};

declare %private function mp7gen:get-frame-duration($node as node()) as xs:decimal? {
  let $video := mp7gen:get-video($node)
  return
    if ($video/@mediaTimeUnit) then mp7gen:parse-seconds(normalize-space($video/@mediaTimeUnit), ())
    else head($video/mpeg7:MediaInformation//mpeg7:Frame/@rate[. > 0]) ! (1 div xs:decimal(.))
};

(: Convert one child of a MediaTime, in any notation, to unrounded seconds. :)
declare %private function mp7gen:read-time($element as element()) as xs:decimal {
  let $text := normalize-space($element)
  return
    if (contains(local-name($element), 'Incr')) then
      let $unit := $element/ancestor-or-self::*[@mediaTimeUnit][1]/@mediaTimeUnit
      return xs:integer($text) * (
        if ($unit) then mp7gen:parse-seconds(normalize-space($unit), ()) else mp7gen:get-frame-duration($element))
    else mp7gen:parse-seconds($text, if (contains($text, 'F')) then () else mp7gen:get-frame-duration($element))
};

declare %private function mp7gen:get-media-time($segment as element()?) as element()? {
  head(($segment/mpeg7:MediaTime, $segment/mpeg7:SpatioTemporalLocator/mpeg7:MediaTime, $segment/self::mpeg7:MediaTime))
};

(: A relative time point counts from the parent segment if its base is that segment's MediaTime, from zero if its base
   is a MediaLocator, and otherwise from the start of the video. :)
declare %private function mp7gen:read-start($time as element()) as xs:decimal {
  let $point := $time/*[ends-with(local-name(), 'TimePoint')][1]
  return
    if ($point/self::mpeg7:MediaTimePoint) then mp7gen:read-time($point)
    else
      let $base := $point/ancestor-or-self::*[@mediaTimeBase][1]/@mediaTimeBase,
          $outer-times := $time/../ancestor::*/mpeg7:MediaTime,
          $origin :=
            if (contains($base, 'MediaLocator')) then ()
            else if (starts-with($base, '..')) then
              let $target := $base/../ancestor::*[count(tokenize($base, '/')[. = '..'])]
              return ($outer-times intersect $target/ancestor-or-self::*/mpeg7:MediaTime)[last()]
            else head($outer-times)
      return sum(($origin ! mp7gen:read-start(.), $point ! mp7gen:read-time(.)))
};

declare %private function mp7gen:read-duration($time as element()) as xs:decimal {
  sum($time/(mpeg7:MediaDuration | mpeg7:MediaIncrDuration) ! mp7gen:read-time(.))
};

declare function mp7gen:to-seconds($time as xs:string?) as xs:decimal? {
  mp7gen:round-seconds($time ! mp7gen:parse-seconds(normalize-space(.), ()))
};

declare function mp7gen:get-start($segment as element()?) as xs:decimal? {
  mp7gen:round-seconds(mp7gen:get-media-time($segment) ! mp7gen:read-start(.))
};

declare function mp7gen:get-duration($segment as element()?) as xs:decimal? {
  mp7gen:round-seconds(mp7gen:get-media-time($segment) ! mp7gen:read-duration(.))
};

declare function mp7gen:get-end($segment as element()?) as xs:decimal? {
  mp7gen:round-seconds(mp7gen:get-media-time($segment) ! (mp7gen:read-start(.) + mp7gen:read-duration(.)))
};

(: Timecode :)

(: Return the timecode of the frame that is $frame-offset frames after the one with $start-timecode. :)
declare %private function mp7gen:add-frames(
  $start-timecode as xs:string, $frame-offset as xs:integer, $rate as xs:integer
) as xs:string {
  let $fields := tokenize($start-timecode, '[:;]') ! xs:integer(.),
      $dropped := if (contains($start-timecode, ';') and $rate mod 30 = 0) then $rate idiv 15 else 0,
      $minutes := $fields[1] * 60 + $fields[2],
      $start-frame := ($minutes * 60 + $fields[3]) * $rate + $fields[4] - $dropped * ($minutes - $minutes idiv 10),
      $frames-per-ten-minutes := $rate * 600 - 9 * $dropped,
      $frames-per-day := 144 * $frames-per-ten-minutes,
      $frame := (($start-frame + $frame-offset) mod $frames-per-day + $frames-per-day) mod $frames-per-day,
      $drop-count := 9 * ($frame idiv $frames-per-ten-minutes)
        + max(($frame mod $frames-per-ten-minutes - $dropped, 0)) idiv ($rate * 60 - $dropped),
      $label := $frame + $dropped * $drop-count,
      $seconds := $label idiv $rate
  return
    string-join(($seconds idiv 3600, $seconds idiv 60 mod 60, $seconds mod 60) ! format-integer(., '00'), ':')
    || (if ($dropped > 0) then ';' else ':') || format-integer($label mod $rate, '00')
};

(: $bias is the offset in frames that selects the run between two timecode jumps: -0.5 for an exclusive end. :)
declare %private function mp7gen:compute-timecode(
  $node as node(), $seconds as xs:decimal, $bias as xs:decimal
) as xs:string? {
  for $unit in mp7gen:get-frame-duration($node)
  return
    let $video := mp7gen:get-video($node),
        $identifiers := $video/mpeg7:MediaInformation/mpeg7:MediaProfile/mpeg7:MediaInstance/mpeg7:InstanceIdentifier,
        $jump := $identifiers[@type = 'timecode'][mp7gen:to-seconds(.) <= $seconds + $bias * $unit][last()],
        $run-start := if ($jump) then mp7gen:to-seconds($jump) else sum(mp7gen:get-start($video)),
        $run-timecode := head(($jump, $identifiers[@type = 'reel']))/../mpeg7:LocationDescription/normalize-space()
    return mp7gen:add-frames(
      head(($run-timecode[.], '00:00:00:00')),
      xs:integer(round(round(($seconds - $run-start) div $unit, 9))),
      max((xs:integer(round(round(1 div $unit, 9))), 1)))
};

declare function mp7gen:to-timecode($node as node(), $seconds as xs:numeric?) as xs:string? {
  $seconds ! mp7gen:compute-timecode($node, xs:decimal(.), 0.5)
};

declare function mp7gen:get-start-timecode($segment as element()?) as xs:string? {
  mp7gen:get-start($segment) ! mp7gen:compute-timecode($segment, ., 0.5)
};

declare function mp7gen:get-end-timecode($segment as element()?) as xs:string? {
  mp7gen:get-end($segment) ! mp7gen:compute-timecode($segment, ., -0.5)
};

(: Structure :)

declare function mp7gen:get-video($node as node()?) as element()? {
  let $contents := root($node)/mpeg7:Mpeg7/mpeg7:Description/mpeg7:MultimediaContent/*
  return head((
    $contents[self::mpeg7:Video or self::mpeg7:AudioVisual], $contents[self::mpeg7:Audio],
    root($node)/descendant::*[mpeg7:MediaTime or mpeg7:TemporalDecomposition][1]))
};

declare function mp7gen:get-kind($segment as element()?) as xs:string? {
  head($segment/mpeg7:StructuralUnit/@href) ! substring-after(., 'urn:x-mp7gen:cs:StructuralUnitCS:2027:')[.]
};

declare %private function mp7gen:get-children($segment as element()) as element()* {
  $segment/mpeg7:TemporalDecomposition
    /(mpeg7:VideoSegment | mpeg7:AudioVisualSegment | mpeg7:AudioSegment)[mpeg7:MediaTime]
};

(: Walk the segment tree, and stop at shots: their keyframes and descriptors are most of a document. :)
declare %private function mp7gen:find-segments($segment as element(), $kind as xs:string) as element()* {
  let $own-kind := mp7gen:get-kind($segment)
  return
    if ($own-kind = $kind) then $segment
    else if ($own-kind = ('video', 'audio', 'scene', 'group') or ($own-kind = 'shot' and $kind != 'scene')) then
      mp7gen:get-children($segment) ! mp7gen:find-segments(., $kind)
    else ()
};

(: Another tool's segments have no mp7gen terms. Its shots are taken to be the innermost segments with a duration. :)
declare %private function mp7gen:find-innermost-segments($segment as element()) as element()* {
  for $child in mp7gen:get-children($segment)[mp7gen:get-duration(.) > 0]
  return
    let $descendants := mp7gen:find-innermost-segments($child)
    return if (exists($descendants)) then $descendants else $child
};

declare %private function mp7gen:get-scope($node as node()) as element()? {
  if ($node instance of element() and not($node/self::mpeg7:Mpeg7)) then $node else mp7gen:get-video($node)
};

declare function mp7gen:get-shots($nodes as node()*) as element()* {
  $nodes ! mp7gen:get-scope(.)
    ! (if (mp7gen:get-kind(.)) then mp7gen:find-segments(., 'shot') else mp7gen:find-innermost-segments(.))
};

declare function mp7gen:get-scenes($nodes as node()*) as element()* {
  $nodes ! mp7gen:get-scope(.) ! mp7gen:find-segments(., 'scene')
};

declare function mp7gen:get-micro-segments($nodes as node()*) as element()* {
  $nodes ! mp7gen:get-scope(.) ! mp7gen:find-segments(., 'microsegment')
};

declare function mp7gen:get-stretches($nodes as node()*) as element()* {
  $nodes ! mp7gen:get-video(.) ! mpeg7:TemporalDecomposition[@criteria = 'stretches']/*[mpeg7:MediaTime]
};

(: Overlap :)

declare function mp7gen:get-overlap($first as element(), $second as element()) as xs:decimal {
  if (root($first) is root($second) and mp7gen:get-media-time($first) and mp7gen:get-media-time($second)) then
    max((0, min((mp7gen:get-end($first), mp7gen:get-end($second)))
            - max((mp7gen:get-start($first), mp7gen:get-start($second)))))
  else 0
};

declare function mp7gen:filter-overlapping($candidates as element()*, $segment as element()) as element()* {
  let $start := mp7gen:get-start($segment), $end := mp7gen:get-end($segment)
  return $candidates[root(.) is root($segment)][mp7gen:get-start(.) < $end][mp7gen:get-end(.) > $start]
};

(: Tracks :)

declare function mp7gen:get-cues($nodes as node()*, $kinds as xs:string*) as element()* {
  $nodes ! root(.) ! mpeg7:Mpeg7/mpeg7:Description/mpeg7:MultimediaContent/*
    /(mpeg7:TemporalDecomposition | mpeg7:SpatioTemporalDecomposition)[@criteria = $kinds]
    /(mpeg7:AudioSegment | mpeg7:MovingRegion)
};

declare function mp7gen:get-cues-during($segment as element(), $kinds as xs:string*) as element()* {
  mp7gen:filter-overlapping(mp7gen:get-cues($segment, $kinds), $segment)
};

declare function mp7gen:get-text($cue as element()?) as xs:string? {
  head((
    $cue/mpeg7:Text, mp7gen:get-kind($cue),
    $cue/mpeg7:TextAnnotation/(mpeg7:FreeTextAnnotation | mpeg7:KeywordAnnotation/mpeg7:Keyword)
  )) ! string(.)
};

declare function mp7gen:get-speaker($cue as element()?) as xs:string? {
  head($cue/mpeg7:TextAnnotation[@type = 'speaker']/mpeg7:StructuredAnnotation/mpeg7:Who/mpeg7:Name) ! string(.)
};

declare %private function mp7gen:normalize-words($text as xs:string?) as xs:string {
  normalize-space(replace(
    replace(lower-case(normalize-unicode($text, 'NFKD')), '[&#x300;-&#x36F;]', ''), '[^\p{L}\p{M}\p{N}]', ' '))
};

(: Chinese, Japanese and Thai are written without spaces, so their words may start and end anywhere. :)
declare function mp7gen:contains-words($text as xs:string?, $words as xs:string) as xs:boolean {
  let $phrase := mp7gen:normalize-words($words),
      $boundary := if (matches($phrase, '[&#xE00;-&#xE7F;&#x3040;-&#x9FFF;]')) then '' else ' '
  return $phrase != '' and contains(' ' || mp7gen:normalize-words($text) || ' ', $boundary || $phrase || $boundary)
};

(: Camera motion :)

(: A motion counts if it lasts for at least half of the micro-segment, which is a FractionalPresence of 64. :)
declare function mp7gen:get-motions($micro-segment as element()?) as xs:string* {
  $micro-segment/mpeg7:VisualDescriptor/mpeg7:Segment/mpeg7:FractionalPresence/*[. >= 64]
    ! lower-case(replace(local-name(.), '([a-z])([A-Z])', '$1-$2'))
};

(: Return the motion with the longest total duration in the shot, or the earliest of several. :)
declare function mp7gen:get-main-motion($shot as element()?) as xs:string? {
  let $micro-segments := mp7gen:get-micro-segments($shot),
      $motions := $micro-segments ! mp7gen:get-motions(.),
      $totals := for $motion in $motions
                 return sum($micro-segments[mp7gen:get-motions(.) = $motion] ! mp7gen:read-duration(mpeg7:MediaTime))
                        ! round(., 9)
  return max($totals) ! subsequence($motions, head(index-of($totals, .)), 1)
};

(: Catalogue :)

declare function mp7gen:get-title($node as node()?) as xs:string? {
  head(mp7gen:get-video($node)/mpeg7:CreationInformation/mpeg7:Creation/mpeg7:Title) ! normalize-space(.)[.]
};

(: A range of dates gives its middle year, because "c. 1960" is stored as the years from 1958 to 1962. :)
declare function mp7gen:get-year($node as node()?) as xs:integer? {
  for $date in head(mp7gen:get-video($node)/mpeg7:CreationInformation/mpeg7:Creation/mpeg7:CreationCoordinates
                 /mpeg7:Date[matches(normalize-space(head(mpeg7:TimePoint)), '^\d{4}')])
  return
    let $point := normalize-space(head($date/mpeg7:TimePoint)),
        $first-day := $point || substring('-01-01', string-length($point) - 3),
        $duration := normalize-space(head($date/mpeg7:Duration))
    return
      if ($first-day castable as xs:date and $duration castable as xs:dayTimeDuration) then
        year-from-date(xs:date($first-day) + xs:dayTimeDuration($duration) div 2)
      else xs:integer(substring($point, 1, 4))
};

declare function mp7gen:get-field($node as node()?, $name as xs:string) as xs:string* {
  mp7gen:get-video($node)/mpeg7:Semantic[mpeg7:Label/mpeg7:Name/lower-case(.) = lower-case($name)]
    /mpeg7:Definition/mpeg7:FreeTextAnnotation ! string(.)
};

(: Decode the percent-encoded UTF-8 bytes of one character. :)
declare %private function mp7gen:decode-character($escapes as xs:string) as xs:string {
  let $bytes := tail(tokenize(upper-case($escapes), '%')) ! fold-left(string-to-codepoints(.), 0,
        function($value, $digit) { $value * 16 + $digit - (if ($digit > 64) then 55 else 48) })
  return codepoints-to-string(fold-left(
    tail($bytes), head($bytes) mod (128, 32, 16, 8)[count($bytes)], function($value, $byte) { $value * 64 + $byte mod 64 }))
};

declare function mp7gen:get-file-name($node as node()?) as xs:string? {
  for $name in tokenize(base-uri(root($node)), '/')[last()]
  return string-join(
    analyze-string($name, '%[2-7][0-9A-F]|%[C-F][0-9A-F](%[89AB][0-9A-F]){1,3}', 'i')/*
      ! (if (local-name(.) = 'match') then mp7gen:decode-character(.) else string(.)))
};
