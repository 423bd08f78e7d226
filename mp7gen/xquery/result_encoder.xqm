xquery version "3.1";

(: Encode each result of a query as a JSON string, so that no result keeps its document in memory.
   result_values.py decodes the strings. :)
module namespace results = "urn:x-mp7gen:results";

declare function results:describe($item as item()) as array(*) {
  typeswitch ($item)
    case element() return ['element', serialize($item)]
    case document-node() return
      if (count($item/*) = 1 and empty($item/text())) then results:describe($item/*) else ['string', serialize($item)]
    case node() return ['string', string($item)]
    case xs:boolean return ['boolean', string($item)]
    case xs:integer return ['integer', string($item)]
    case xs:numeric return ['float', string($item)]
    case xs:anyAtomicType return ['string', string($item)]
    case map(*) return
      ['map', array { map:for-each($item, function($key, $value) { [string($key), results:describe-all($value)] }) }]
    case array(*) return ['array', array:for-each($item, results:describe-all#1)]
    default return error(xs:QName('results:function'), 'a result is a function, which cannot be output')
};

declare function results:describe-all($items as item()*) as array(*) {
  if (count($items) = 1) then results:describe($items)
  else if (empty($items)) then ['empty', '']
  else ['array', array { $items ! results:describe(.) }]
};

declare function results:encode-value($item as item()) as xs:string {
  serialize(results:describe($item), map { 'method': 'json' })
};

(: The fields are the document's URI, the ids of the enclosing elements from the innermost, and the node's text. :)
declare function results:encode-location($item as item()) as xs:string {
  serialize(
    typeswitch ($item)
      case node() return [
        string(base-uri(root($item)[. instance of document-node()])),
        array { reverse($item/ancestor-or-self::*) ! head((@id, @idref)) ! string(.) },
        if ($item/@id or $item instance of document-node() or $item/self::*/parent::document-node()) then ''
        else substring(normalize-space($item), 1, 10000)
      ]
      default return ['', [], ''],
    map { 'method': 'json' })
};
