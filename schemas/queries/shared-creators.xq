(: Pairs of descriptions that credit the same person or organisation: a join of the store with itself. :)
import module namespace mp7gen = "urn:x-mp7gen:functions" at "../mp7gen.xqm";
declare namespace mpeg7 = "urn:mpeg:mpeg7:schema:2004";

let $credits := collection() ! (
  let $file-name := mp7gen:get-file-name(.)
  let $agents := mp7gen:get-video(.)/mpeg7:CreationInformation/mpeg7:Creation/mpeg7:Creator/mpeg7:Agent
  return distinct-values($agents/mpeg7:Name/normalize-space()) ! map { 'creator': ., 'description': $file-name }
)
for $credit in $credits
group by $creator := $credit?creator
for $first at $index in $credit, $second in subsequence($credit, $index + 1)
order by $creator, $first?description, $second?description
return map { 'creator': $creator, 'first': $first?description, 'second': $second?description }
