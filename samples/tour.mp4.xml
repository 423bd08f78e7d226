<?xml version="1.0" encoding="UTF-8"?>
<Mpeg7 xmlns="urn:mpeg:mpeg7:schema:2004" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
 <DescriptionMetadata>
  <Version>4</Version>
  <Instrument>
   <Tool><Name>mp7gen 0.3.0</Name></Tool>
   <Setting name="motion-detail" value="0.05"/>
   <Setting name="scene-detail" value="1.0"/>
   <Setting name="scene-gap" value="30.0"/>
   <Setting name="every-frame" value="true"/>
   <Setting name="shots" value="network"/>
   <Setting name="captions-version" value="1"/>
   <Setting name="chapters-version" value="1"/>
  </Instrument>
  <Instrument>
   <Tool href="urn:x-mp7gen:maker:baseline"><Name>baseline</Name></Tool>
   <Setting name="shots" value="MCxzaG90LTEsLAo4MS8yNSxzaG90LTIsZGlzc29sdmUsMS4wLDcxLzI1LDkxLzI1CjMzLzUsc2hvdC0zLGN1dCwxLjAKNDIvNSxzaG90LTQsY3V0LDEuMAoxMCxzaG90LTUsY3V0LDEuMAozMTcvMjUsc2hvdC02LGZhZGUsMS4wLDMwNC8yNSw2Ni81Cjg2LzUsc2hvdC03LHdpcGUsMS4wLDg0LzUsNDQxLzI1CjUwOC8yNSxzaG90LTgsY3V0LDEuMAo1NTMvMjUsc2hvdC05LGN1dCwxLjAKNTkzLzI1LHNob3QtMTAsY3V0LDEuMAo2NjMvMjUsc2hvdC0xMSxjdXQsMS4w"/>
   <Setting name="scenes" value="MCxzY2VuZS0xLCwKODEvMjUsc2NlbmUtMiwsMC45OQozMTcvMjUsc2NlbmUtMywsMS4wCjg2LzUsc2NlbmUtNCwsMS4wCjY2My8yNSxzY2VuZS01LCwwLjk3"/>
   <Setting name="digests" value="edd72997f6 c819f6d515 6ca665f9f8 82dc19b4c7 00ae84caac 77559c4aeb 65ed84a75c a98d3b5953 0e2be85c71 9a2b500b09 20375578e9 7271720ac8 05424e7888 8dae4caec6 6ebc48abc7 1dec6c5e01 e6d07c2950 3d584db4f4 b0e68a7b26 0bee4c1add a6740505a4 f68d5f76e3 d57a738189 195fca9522 7a3eb5c892 8d885a0b1c f59fa1c0e3 27eb695805"/>
   <Setting name="scene-scores" value="MCwtaW5mCjgxLzI1LDcuNjcKMzMvNSwtaW5mCjQyLzUsLWluZgoxMCwtaW5mCjMxNy8yNSw5LjQ1Cjg2LzUsNy43NAo1MDgvMjUsLWluZgo1NTMvMjUsLWluZgo1OTMvMjUsLWluZgo2NjMvMjUsNi42Ng=="/>
  </Instrument>
 </DescriptionMetadata>
 <Description xsi:type="ContentEntityType">
  <MultimediaContent xsi:type="VideoType">
   <Video id="video" mediaTimeUnit="PT1N25F">
    <MediaInformation>
     <MediaProfile>
      <MediaFormat>
       <Content href="urn:mpeg:mpeg7:cs:ContentCS:2001:4.2"><Name>Video</Name></Content>
       <FileFormat href="urn:x-mp7gen:container:mov"><Name>mov</Name></FileFormat>
       <FileSize>813695</FileSize>
       <VisualCoding><Format href="urn:x-mp7gen:codec:h264"><Name>h264</Name></Format><Frame width="480" height="270" aspectRatio="1.7777777777777777" rate="25"/></VisualCoding>
      </MediaFormat>
      <MediaInstance>
       <InstanceIdentifier type="sha256" encoding="base16">55fba1bed298d5225b3092461ba62bfd5a7e98792c13041030a5443035ce5d20</InstanceIdentifier>
       <MediaLocator><MediaUri>tour.mp4</MediaUri><StreamID>0</StreamID></MediaLocator>
      </MediaInstance>
     </MediaProfile>
    </MediaInformation>
    <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:video"/>
    <CreationInformation>
     <Creation>
      <Title></Title>
     </Creation>
     <RelatedMaterial>
      <MaterialType><Name>fingerprint</Name></MaterialType>
      <MediaLocator><InlineMedia type="application/x-mp7gen-fingerprint"><MediaData64>TTdGUAEAAAAAAAAAAHYAAADKzn157gWGefIAhHkaG/GCCO3y8gXMvzUCsVKIHF0AbHUEnCh4BO19eA3weSTqfXkAiMrOfXnuBYZ58gCEeRob8YII7fLyBcy/NQKxUogcXQBsdQScKHgE7X14DfB5JOp9eQCIys59ee4FhnnyAIR5Ghvxggjt8vIFzL81ArFSiBxdAGx1BJwoeATtfXgN8Hkk6n15AIjKzn157gWGefIAhHkaG/GCCO3y8gXMvzUCsVKIHF0AbHUEnCh4BO19eA3weSTqfXkAiMrOfXnuBYZ58gCEeRob8YII7fLyBcy/NQKxUogcXQBsdQScKHgE7X14DfB5JOp9eQCI5c59ee4FhnnyAIR5Ghvxggjt8vIFzL81ArFSiBxdAGx1BJwoeATtfXgN8Hkk6n15AIjlzn157gKGefIAn3kRJPGCCO3y8gLMvzUCsVKIJV0AUXgEnCh4BO19eA3weSSZfXkAiOXOfXnxAoZ58gCfeREk8YIF8PLyAsy/UByoUm0kXQCieA2cKHgE7X14De15JJmGeQCA5ap9efEChnmhAJ95CELxggLx8vICxL9QHKhTcCddAKJ4DZx5eQTtfXgN7XknSIZ5AIjup4Z58gKFeaEAn3kIQvGdAvHyoQLEpKEbqFOnDK4AUXlenHl5BO19eA3teSdIhXkAgO5WhnnyAYV5UACfeQWW1pUC7vKhAcSkoSSpU6cNrwBRXl6ceXkE8IZ5Dep5JzCEeQCA7lOGKPIAhXk1AJ95ApbWlQHv8qEAxaTyCalTpw2vAAB5XpB5eQHwhpQN6nl4MdV5AHDxAoYN8gCEKDUA8HkCltaVAO/XoQnFpPInqVNZKK8BAHmvkXmYVe2GlFXqeWxT1VUAcO4BfQChANUoEQDWKAHMy3oA5suYJ6dT8ieqUxEnrwIAn6+SeKCv5s2Yr+N5h6TXAQB4dQAAADAAyQonVccoeK/IKXiuvygnpVN8gaVTEJyubgyfsnd4n7J3zaGybg2Ho7MBAKAAAAAAJARRAXhexyh4sL8pgaW/KIGlbg2cpW4onK5ueZyxd3ufsnfNobJuXoeipwEAsAAAAAB1CmwBeF7HKHiwvyiBpr8ogaVuKIGlbgycpW55nK53e5+yd3yfsndel6VuBACwAAAAAHUobAF4XsYoeLDHKIGnpCmBpb8ogaVuDJylbiicrm58n7J3fJ+yd6+hr24EALgAAAAAdXlsAXh5ySiBsMcogae/KYGlvyiBpW4NnKVuKJyubnyfsXcPn7J3YaCyyAQAuAAAAAB1KHUEeHl5KIFexyiBsL8pgaakKIGlbg2BpW4MnKVufJ+ud2GfsndhoLPIXgDAAAAAAHUoeAR4eXkogXnKKIGwxymBp6QpgaW/KIGlbgycpW4on65uYZ+ydxDws3dhAMAAAAAAdSd4BHh5eQ2BecoogbDHKYGnvymBpqQogaVuDZylbiicrm58n7J3EPCzd2EAwAAAAAAkAF0EeHl5DYF5eSiBX8cogbC/KYGmpCmBpW4onKVuDJylbnyfsndh8bN3YQDAAAAAACQADAR4eXkNgXl5KIFfxyiBp78pgaakKYGlbg2cpW4MnKVufJ+xd2HxsndhAMAAAAAAJABdBHh5eQ2BeXkogXrHKIGnvymBpqQpgaVuDZylbgycpW58n7J3YfGyd2EAwAAAAAAkAF4EeHl5DYF5eSiBescogae/KYGmpCmBpW4NnKVuDJylbnyfsndh8bJ3YQDAhHTWidJu6onPbeqJ6pF+2vDvz9rtofHa4erX2oh1hsKJAe3UjATqx6CB4r3wwscAAFDw6fGJ0m7qic9t6onqmn7a8O/P2u2h8drh6tfaiSSFwokC7dSMBOrIoIHlve2/xgAASPDp8YnSbuqJz23qieqaftrw78/a7aHx2uHq19qJJIXCiQLt1IwE6siggeW97b/GAABI8OnxidJu6onPbeqJ6pp+2vDvz9rtofHa4erX2okkhcKJAu3UjATqyKCB5b3tv8YAAEjw6fGJ0m7qic9t6onqmn7a8O/P2u2h8drh6tfaiSSFwokC7dSMBOrIoIHlve2/xgAASPDp8YnSbuqJz23qieqaftrw78/a7aHx2uHq19qJJIXCiQLt1IwE6siggeW97b/GAABI8OnxidJu6onPbeqJ6pp+2vDvz9rtofHa4erX2okkhcKJAu3UjATqyKCB5b3tv8YAAEiEdNaJ0m7qic9t6onq4s/a8O/P2u3y19rh6obaiHWFwokC7dSMBOrHoIHjveS+vgAASAAAAAAkDFoEeF7HKHiwvyiBpb8ogaVuDZylbiicrm58nK53e5+yd82gsm5eh6LCAQCwAAAAACQMWgR4XscoeLC/KIGlvyiBpW4NnKVuKJyubnycrnd7n7J3zaCybl6HosIBALAAAAAAJAxaBHhexyh4sL8ogaW/KIGlbg2cpW4onK5ufJyud3ufsnfNoLJuXoeiwgEAsAAAAAAkDFoEeF7HKHiwvyiBpb8ogaVuDZylbiicrm58nK53e5+yd82gsm5eh6LCAQCwAAAAACQMWgR4XscoeLC/KIGlvyiBpW4NnKVuKJyubnycrnd7n7J3zaCybl6HosIBALAAAAAAJAxaBHhexyh4sL8ogaW/KIGlbg2cpW4onK5ufJyud3ufsnfNoLJuXoeiwgEAsPDp8YnSbuqJz23qieqaftrw78/a7aHx2uHq19qJJIXCiQLt1IwE6siggeW97b/GAABI8OnxidJu6onPbeqJ6pp+2vDvz9rtofHa4erX2okkhcKJAu3UjATqyKCB5b3tv8YAAEjw6fGJ0m7qic9t6onqmn7a8O/P2u2h8drh6tfaiSSFwokC7dSMBOrIoIHlve2/xgAASPDp8YnSbuqJz23qieqaftrw78/a7aHx2uHq19qJJIXCiQLt1IwE6siggeW97b/GAABI1eDxidJu6onPdpna6pp+2vDvftrtofHa6uqG2ogkhcKJAu3UjAXqy6CB5b3tv74AAEjVj/HC0m3q2s91mdrtmX7a8O9+2u2h8b/q6oa/kEiFwokB7dSJAurLoSflve3ivlIASNWP8cLVbZna0nWZ2u2Zftrw737C8KHxwpmZhsJISIWnkQHt13cC6uahDeW+7uK+UgBI54ztp8xsmcLkkJna8Jl1wvHvfsXwofGqnJmGqkiZhaqZAJzpdgLq6U0N5G2h6r5SAEjojJyqzGyZxZOZmcLnmXWq6PJ+qvCh8aqcmYaqSJmFqs8AnJh/AurpMgXhbaHtvlIAUOWJnKrkbJmqk5mQp5Scdarl8n6q8KGFqk6ZhqpLmYZYzwCcmLQC6umCAuFToe2+UgBA5ZGcqpRsmal4nJCpeZN1qcrWfrLxhoWyTpyGWDCchmGBAJyXtAGZzYIC4VY1ncFSAGgFnp15KDQAkycQ2HgoCYcEeiUImXooYoJ5KM9xeShaUXzOBWB5rwGEeXl2yp155W0AmKRqNK9eEQCCDQVIeAEALVEpogKEea9xGXgM5wnKCh5szuYAVmyIACwflF2UGR+dbACoh3RilMEFUXzBABgoAAAPbA3bAM553HZWeQRNJ5MDCuHdTKJtdS2iX1IxcDFZWzSZALDPyHGC6wFsKT9RdF4AAAV1BEyilXlJyVLKvhlSMVIDyYIZNqUoD9gEcF92YXHADjQAsOfkeXyfAMZeFb12eQCiAXhSGZANeRiUUZTGWVF8JAHlfAUV2F4FmQHKcHUFeeJVVgCoSZ1ewjUAk8EHmXgNAIdRymwIgQR5WTEbMeQmNiZUUZ3LAQeZwQGFAJR2yQF5nb6+AKhqaMFAEQCFQAIzeVUAFWzlxgJ9bcFtEAkH7gwVAxxsNJ1RAoRAUREAgieUonY0kOEAqMVxmmYFbCwYAGJ5bQAHdZ2coikkkXUFVVM0BAdSDHVZNNgALBW9BQAQXjSQeBEwnACo5naEdAHGDnSibnkkUQInhTPYDa4w5FJ2bGJSARsB2x0RLb1iB5kBAFVwBTDGBRAZAKCdJ8vIAOSmd9h1CgzYAF6YEZkEixCdbHjPcWwDWlHrWgUP4cIChABRHMcBYeRSVVkAqJVewsYDk6Ykh3heX4cAXpIIfgRACII2J8Ymh1q0UeurAVeQvwWEAFEc0wRZlFKmWQC4na/ddQ2TUlEbk3l6kFFeQQB+HzoIgYcDph2HWs9S674AV4dSBYQAVBzTBFnlUqYIALiar+UJK3gBwQOTypWQVFVBNnUfQgiBh12qbuGrz1PrvwldNlEBhAB7Jp0FYeVSVgUAwJnK5VoxdgHBBJ3Jmz9UVSU/dh8nAYGHXVlu4cbKU+JuYwwbUVGEAQ8OnQUZbgQRIwC4kM1AbDB2UnoNncp/JFQEKEh1HFQAgYerCHbhvbNu4lLPCgEMWoEBGA2ZBRFxBA2PAMB1zUBsgXbBMRadwX8EVQEoSHU3XSSBh6sEdeFwqm7lUcoLARUJFQEYAJkOCHoEFuAAwFmXKHaFcMBnGp3EJQVVAV5DbDeuTIGHvQQw4VVZcdwAqgIBFSgSARgEmRF0CB8x2wCop4xagsEg4YHBAaV5vm0JXqNxNq5eUNhsFqDhBKCIigmFAgAYEQwBGA6YEM0OBUseAHin74ZVpnrWUqYBxlOkbaOjo+bFvQHy6VEo8PJRneEIFTUAABYOBgxhDhEVsg0FMwQAWGHvUCSneu4opgLhJadTvZOn5tyZAfKhmSXwNT+d4QU3MgBRlA4PDJQOEBUrJwQzEABYDOlQdap68V6mBeFepgLYeFbm3MkC8lDqJfA1kJvYIJEyAFGUEQ8MlBAQGCsnBDN0AFgM8jV1YnrxXqcF4VWmAth4VsuL5ALyUOod8Bp+lb0dkCkAUZQsDwwoKhAYLCUDGHEAUCfxGslhfaBVXwXtwVUC2HgFeovkAvJQ7W7wGn6VvRyQLABRnSwYDCgpDxhxJgwYvwBQJPAayRh9oVURBe3BXgLheQd6Q+QF8VDwbu0agYxsHH59AFExLBhdKCYPaXp3DGm/AFAk8BrJMH1QVRER7cENBeHKEHpD5AXxUPBx7RrJ3WwBgX0AUTEyGGBeJg9pd24JaccAUBvtEckwfTXBNBHtvg4FkMoQcUDlCPBQ8FbtGsnFUgEwegBRMS8YYF5uD2nIdABgxwBQbO0IyUiFNcE0Ee6+DgiQxw10QOUI8FDwWeoaeM5SATCGCVEWKRVgXnEMacd0AWB1AFBs6gjJSIU1wTQR7r4OCJDHDXRA5QjwUPBZ6hp4zlIBMIYJURYpFWBecQxpx3QBYHUAUGzqCMlIhTXBNBHuvg4IkMcNdEDlCPBQ8FnqGnjOUgEwhglRFikVYF5xDGnHdAFgdQBQbOoIyUiFNcE0Ee6+DgiQxw10QOUI8FDwWeoaeM5SATCGCVEWKRVgXnEMacd0AWB1AFAlk1Fw7ZiBbRWc8WtnG6AaMooHEHHYEfLC3VnKUlVxABEECKPuFljX4hZ71uBJyasAKHonvXDumMZtEurWa2eQGhqDhwcQwthY8svdWcpRqo8AXlgjo+0NWdfrE3DW3UzhrgAoeie9cO6Yxm0S6tZrZ5AaGoOHBxDC2Fjyy91ZylGqjwBeWCOj7Q1Z1+sTcNbdTOGuACh6J71w7pjGbRLq1mtnkBoag4cHEMLYWPLL3VnKUaqPAF5YI6PtDVnX6xNw1t1M4a4AKHonvXDumMZtEurWa2eQGhqDhwcQwthY8svdWcpRqo8AXlgjo+0NWdfrE3DW3UzhrgAoeie9cO6Yxm0S6tZrZ5AaGoOHBxDC2Fjyy91ZylGqjwBeWCOj7Q1Z1+sTcNbdTOGuACh6J71w7pjGbRLq1mtnkBoag4cHEMLYWPLL3VnKUaqPAF5YI6PtDVnX6xNw1t1M4a4AKBvtBcCcoYW+FXzxYRcBnGEOiygZCOca8lnuEcpWUm0ALABVW54YYdfdDGnW4EDJqwAwbOoIyUiFNcE0Ee6+DgiQxw10QOUI8FDwWeoaeM5SATCGCVEWKRVgXnEMacd0AbF1AFBs6gjJSIU1wTQR7r4OCJDHDXRA5QjwUPBZ6hp4zlIBMIYJURYpFWBecQxpx3QBsXUAUGzqCMlIhTXBNBHuvg4IkMcNdEDlCPBQ8FnqGnjOUgEwhglRFikVYF5xDGnHdAGxdQBQbOoIyUiFNcE0Ee6+DgiQxw10QOUI8FDwWeoaeM5SATCGCVEWKRVgXnEMacd0AbF1AFBs6gjJSIU1wTQR7r4OCJDHDXRA5QjwUPBZ6hp4zlIBMIYJURYpFWBecQxpx3QBsXUAUGzqCMlIhTXBNBHuvg4IkMcNdEDlCPBQ8FnqGnjOUgEwhglRFikVYF5xDGnHdAGxdQBQeie9cO6Yxm0S6tZrgpA1GoOHBxDC2Afyy+BZylGqjwANWCOj7Q1Z1+ITb9bdTOGuACh6Z71V7tfGViTh8TWc2DQZmNgZFcW+EPJ0qhHLAGHFASgQLFLqMljy2USl8cXmxl4AKH12UV/l121WNtieUJOjoE59ozEwYqcX8Hy8GnwAFrwBeBVqA+IsGKC/jFqds+a9JgAofTpSDuWhbhG+ve+h4aOeS9ajTT9rVjLtaRk1ewAwhQV5MDAD2n0w8afOCe8azm4pACiFcAEry6FWEKOi6fHGBO+ahAWVhzQQR+owT0+BAEJOBXaRSArC10jtWbMc5TXOU30AKIKvAyfL8lgoVVPy8r0F6eKcBei9oBDn4UhMn34BkJwQcZGQCaqGkeoRhh3nToRZfAAom14NMHryFjEFAtfvbQ7n3ZkQzKOdMNXYke3tkAG94Q9wwdkeYaHa4Rg0VsmfgQiFACiSeRR4evIXMQUE1/JTEdXC4RDVpO4w0tnY5OqIBL3iMHPB2R8ZocHhM59Yz+2cGYIAKJJ5FIF68hcxBQTX8lMR1cLhENWk7jDS2djk6ogEveIwc8HZHxmhweEzn1jP7ZwZggAgknkUgXryFzEFBNfyUxHVwuEQ1aTuMNLZ2OTqiAS94jBzwdkfGaHB4TOfWM/tnBmCACCSeRSBevIXMQUE1/JTEdXC4RDVpO4w0tnY5OqIBL3iMHPB2R8ZocHhM59Yz+2cGYIAIPILhnmhAIR5ERvweQKf1pUA79fyCcWk8gyqU2INpgAABK+QdnkB8IZ5KOqCeTGceQCA8QKGefIAhHk1AJ95ApbWlQHv8vIAxaTyDKlTVg2vAAANXpB5eQHwhnkN6oJ4MZ95AIDuVoZ58gGFeTUAn3kFltaVAu/yoQDFpPIJqVOnDa8AAF5ek3l5AfCGeQ3qeScxhHkAiO5WhnnyAYV5UACfeQiT8Z0C7vKhAsSkoSSpU6cMrgBRXl6ceXkE8IZ4Dep5J0uFeQCA5ap9efEChXmhAJ95CELxggLx8qECxKRQG6hTwSddAKJ5DZx5eQTtfXgN7XknSIV5AIjlzn158QKGefIAn3kRJ/GCBfHy8gLMv1AcqFJtJF0AongNnCh4BO19eA3teSSZhnkAgOXOfXnuAoZ58gCfeREk8YII7fLyAsy/NQKxUoglXQBReAScKHgE7X14De15JJl9eQCI5c59ee4FhnnyAIR5Ghvxggjt8vIFzL81ArFSiBxdAGx1BJwoeATtfXgN8Hkk6n15AIjKzn157gWGefIAhHkaG/GCCO3y8gXMvzUCsVKIHF0AbHUEnCh4BO19eA3weSTqfXkAiMrOfXnuBYZ58gCEeRob8YII7fLyBcy/NQKxUogcXQBsdQScKHgE7X14DfB5JOp9eQCIys59ee4FhnnyAIR5Ghvxggjt8vIFzL81ArFSiBxdAGx1BJwoeATtfXgN8Hkk6n15AIjKzn157gWGefIAhHkaG/GCCO3y8gXMvzUCsVKIHF0AbHUEnCh4BO19eA3weSTqfXkAiA==</MediaData64></InlineMedia></MediaLocator>
     </RelatedMaterial>
    </CreationInformation>
    <MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT29S8N25F</MediaDuration></MediaTime>
    <TemporalDecomposition criteria="table of contents" gap="false" overlap="false">
     <VideoSegment id="scene-1">
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:scene"/>
      <MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT3S6N25F</MediaDuration></MediaTime>
      <TemporalDecomposition criteria="shots" gap="false" overlap="false">
       <VideoSegment id="shot-1">
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT3S6N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-111 -26 -65 55 -43 13 19 25 -26 12 8 18 -24 14 19 22 -7 0 3 6 -2 5 0 0 -15 2 2 0 -3 5 1 -4 -3 -3 -1 1 0 -3 1 -2 -3 -2 1 3 1 2 4 5 1 -1 2 2 2 3 3 0 0 0 0 -2 1 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-1.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT1S8N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:00:0F25</MediaTimePoint><MediaDuration>PT1S8N25F</MediaDuration></MediaTime><FractionalPresence><Fixed>127</Fixed></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-1.micro-2">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:01:8F25</MediaTimePoint><MediaDuration>PT1S23N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:01:8F25</MediaTimePoint><MediaDuration>PT1S23N25F</MediaDuration></MediaTime><FractionalPresence><ZoomIn>127</ZoomIn></FractionalPresence><AmountOfMotion><ZoomIn>211</ZoomIn></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-1.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAANQBAAJkBWwCJAGcAIQAQAB0AGQAiACQAJAAlABEAZAD7AJ8AHwAgADgBmgFDAEwAAgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAACACoF0APEAEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAEAIwZcA4AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:00:5F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-114 -26 -68 56 -38 13 21 26 -28 12 10 19 -23 14 19 22 -7 0 1 5 -3 5 0 0 -15 2 2 0 -3 5 1 -4 -3 -3 -1 1 0 -1 1 -1 -5 -3 1 3 1 2 4 5 0 -1 2 2 2 3 3 0 0 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>26</YDCCoeff><CbDCCoeff>22</CbDCCoeff><CrDCCoeff>36</CrDCCoeff><YACCoeff27>5 28 20 24 22 23 20 18 13 17 18 14 19 16 16 16 15 16 17 18 17 15 13 13 14 14 17</YACCoeff27><CbACCoeff9>19 13 15 15 15 15 15 16 17</CbACCoeff9><CrACCoeff9>15 18 16 17 17 17 16 16 16</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>0 0 0 0 0 1 1 3 3 4 0 0 0 0 0 0 0 0 0 0 0 1 2 1 2 3 1 4 7 5 2 3 4 2 2 3 1 1 1 1 3 1 2 3 4 3 1 4 3 3 4 4 2 4 4 1 5 4 3 4 2 1 0 2 0 2 1 3 2 3 2 1 4 3 4 0 1 2 2 4</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>26</SpatialCoherency><Value><Percentage>11</Percentage><Index>208 194 167</Index></Value><Value><Percentage>11</Percentage><Index>26 24 20</Index></Value><Value><Percentage>7</Percentage><Index>155 144 124</Index></Value><Value><Percentage>2</Percentage><Index>92 85 72</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
      </TemporalDecomposition>
     </VideoSegment>
     <VideoSegment id="scene-2">
      <Header xsi:type="DescriptionMetadataType"><Confidence>0.99</Confidence></Header>
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:scene"/>
      <MediaTime><MediaTimePoint>T00:00:03:6F25</MediaTimePoint><MediaDuration>PT9S11N25F</MediaDuration></MediaTime>
      <TemporalDecomposition criteria="shots" gap="false" overlap="false">
       <VideoSegment id="shot-2">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:03:6F25</MediaTimePoint><MediaDuration>PT3S9N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-98 45 94 -9 -4 14 7 16 4 13 -31 11 -3 14 10 20 -7 1 -3 3 -2 5 -15 0 -12 2 -6 0 -3 5 0 -4 1 0 0 1 3 1 1 3 2 1 1 3 9 2 4 5 -2 -1 2 2 -7 2 2 -1 0 0 0 -2 0 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity><DominantDirection>6</DominantDirection></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-2.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:03:6F25</MediaTimePoint><MediaDuration>PT2S13N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:03:6F25</MediaTimePoint><MediaDuration>PT2S13N25F</MediaDuration></MediaTime><FractionalPresence><TiltUp>127</TiltUp></FractionalPresence><AmountOfMotion><TiltUp>117</TiltUp></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-2.micro-2">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:05:19F25</MediaTimePoint><MediaDuration>PT0S21N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:05:19F25</MediaTimePoint><MediaDuration>PT0S21N25F</MediaDuration></MediaTime><FractionalPresence><Fixed>127</Fixed></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-2.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAAAAABQANABZAQ0CZAH+ARIBBADNAJIARwAMAAgAAgAFAAQAAwAGAAQABAAEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABAAAAAAAOAB8AOgAWAO8DEwWAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAVBjUDGwCaAAAAAQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:04:15F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-95 43 93 -8 -9 14 3 14 0 13 -31 8 -2 14 8 21 -7 1 -3 1 -1 5 -15 0 -13 2 -5 1 -3 5 1 -4 0 1 0 1 3 3 1 3 1 1 1 3 10 1 4 5 -2 0 2 2 -7 1 3 -1 0 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>9</YDCCoeff><CbDCCoeff>45</CbDCCoeff><CrDCCoeff>23</CrDCCoeff><YACCoeff27>20 10 16 14 13 16 17 16 16 16 16 16 16 16 16 15 16 16 16 16 16 16 16 16 16 16 15</YACCoeff27><CbACCoeff9>18 18 14 16 16 16 15 16 17</CbACCoeff9><CrACCoeff9>15 15 17 16 16 16 16 16 16</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>3 0 1 0 2 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 1 0 0 2 3 2 0 0 1 1 2 0 0 0 1 1 0 0 0 1 1 0 0 1 3 4 0 0 1 1 3 0 1 0 1 2 0 0 0 2 2 1 1 1 3 3 0 1 0 2 4 0 0 0 1 1 0 0 0 2</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>26</SpatialCoherency><Value><Percentage>20</Percentage><Index>42 58 89</Index></Value><Value><Percentage>5</Percentage><Index>78 92 120</Index></Value><Value><Percentage>3</Percentage><Index>31 37 51</Index></Value><Value><Percentage>2</Percentage><Index>87 86 92</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
       <VideoSegment id="shot-3">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:06:15F25</MediaTimePoint><MediaDuration>PT1S20N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>30 -69 -14 87 9 16 31 22 10 11 8 16 -32 14 3 -3 -7 1 3 8 -15 5 14 5 -15 2 12 4 -15 5 1 -1 0 -2 0 1 0 1 1 4 -1 -4 0 2 1 0 1 5 0 -3 2 2 5 4 5 2 0 0 0 -2 1 0 -3 -6</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-3.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:06:15F25</MediaTimePoint><MediaDuration>PT1S20N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:06:15F25</MediaTimePoint><MediaDuration>PT1S20N25F</MediaDuration></MediaTime><FractionalPresence><Fixed>127</Fixed></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-3.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAMwBEAHYABABgAFcARwBgAD0ALAA3ADkABgBIAE8AWwBsAEUAnADSAOMA1wD0AKMAYAAQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAC8ASwBDARMAxgWgAZoALAAEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA8AGQb9AUgAlgAbABoAdgBSAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:06:16F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>33 -68 -5 89 7 15 29 22 12 12 6 16 -34 14 3 -1 -7 1 3 7 -15 4 14 8 -15 2 12 4 -15 5 1 1 -1 -1 0 1 0 3 2 4 0 -3 0 3 1 0 0 5 1 -2 2 2 5 4 3 2 1 0 0 -2 1 0 -3 -8</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>34</YDCCoeff><CbDCCoeff>24</CbDCCoeff><CrDCCoeff>41</CrDCCoeff><YACCoeff27>10 23 11 16 15 18 11 19 18 18 13 18 10 11 8 16 17 18 18 18 15 17 11 20 14 15 18</YACCoeff27><CbACCoeff9>15 17 14 19 18 17 19 15 18</CbACCoeff9><CrACCoeff9>21 12 18 11 17 17 14 17 13</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>4 0 1 2 2 2 3 6 5 3 1 1 2 2 2 6 0 3 4 1 4 0 2 1 2 3 3 5 5 3 3 1 2 2 1 7 0 1 1 1 6 0 0 3 2 3 2 6 6 3 1 0 1 3 2 6 0 2 2 1 5 1 2 6 5 2 3 2 6 6 4 2 6 2 4 4 2 4 4 2</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>20</SpatialCoherency><Value><Percentage>9</Percentage><Index>186 175 168</Index></Value><Value><Percentage>7</Percentage><Index>215 206 203</Index></Value><Value><Percentage>5</Percentage><Index>23 14 20</Index></Value><Value><Percentage>4</Percentage><Index>126 118 115</Index></Value><Value><Percentage>2</Percentage><Index>220 109 71</Index></Value><Value><Percentage>2</Percentage><Index>116 19 26</Index></Value><Value><Percentage>2</Percentage><Index>82 62 31</Index></Value><Value><Percentage>1</Percentage><Index>154 125 90</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
       <VideoSegment id="shot-4">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:08:10F25</MediaTimePoint><MediaDuration>PT1S15N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-73 30 85 -9 -7 13 -4 13 2 12 -31 9 -4 14 9 19 -7 2 -1 4 -1 5 -15 0 -14 2 -4 -1 -6 5 1 -4 3 2 0 0 3 3 2 5 3 -1 1 3 11 1 4 5 -1 0 2 2 -6 1 1 -1 -1 0 0 -2 1 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-4.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:08:10F25</MediaTimePoint><MediaDuration>PT1S15N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:08:10F25</MediaTimePoint><MediaDuration>PT1S15N25F</MediaDuration></MediaTime><FractionalPresence><Fixed>127</Fixed></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-4.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAAAAAAcAGABnANECPgHZAWcBIwDYAJ4ATgALAA4ABAAFAAYAAwAFAAgABwAEAAAAAQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAACAAAAAwAjADMACgBkAQQDMwUAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAcBY0DRwDCAEsAAwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:08:18F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-74 28 84 -6 -8 14 -2 11 1 13 -31 6 -4 14 9 20 -7 1 -1 2 -3 5 -15 0 -14 2 -4 0 -6 5 1 -4 3 2 0 1 3 3 2 5 2 0 1 3 11 1 4 5 -3 0 2 2 -6 1 2 -1 -1 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>10</YDCCoeff><CbDCCoeff>44</CbDCCoeff><CrDCCoeff>24</CrDCCoeff><YACCoeff27>21 11 15 14 13 16 17 16 16 16 16 16 16 16 16 15 16 16 16 16 16 16 16 16 16 16 15</YACCoeff27><CbACCoeff9>17 19 14 16 16 16 15 15 17</CbACCoeff9><CrACCoeff9>15 14 18 16 16 16 17 17 15</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>3 0 1 0 2 0 0 0 0 0 0 0 0 1 0 1 0 0 0 1 1 0 0 1 2 3 0 0 1 1 2 0 0 0 1 2 0 0 0 1 1 1 0 0 2 3 0 1 1 1 3 0 0 0 1 2 0 0 1 1 2 2 4 3 3 3 1 2 1 2 4 0 1 2 2 1 0 1 0 2</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>26</SpatialCoherency><Value><Percentage>19</Percentage><Index>44 59 90</Index></Value><Value><Percentage>8</Percentage><Index>80 89 110</Index></Value><Value><Percentage>3</Percentage><Index>36 40 51</Index></Value><Value><Percentage>1</Percentage><Index>102 83 69</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
       <VideoSegment id="shot-5">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:10:0F25</MediaTimePoint><MediaDuration>PT2S17N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>30 -69 -10 91 8 13 31 22 11 12 7 19 -32 14 4 -4 -7 0 3 6 -15 5 14 5 -15 2 11 4 -15 5 1 0 2 0 -1 1 0 1 0 3 1 -5 1 3 1 0 1 7 1 -3 2 2 3 5 4 1 0 0 0 -2 1 0 -3 -7</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-5.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:10:0F25</MediaTimePoint><MediaDuration>PT0S24N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:10:0F25</MediaTimePoint><MediaDuration>PT0S24N25F</MediaDuration></MediaTime><FractionalPresence><Fixed>127</Fixed></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-5.micro-2">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:10:24F25</MediaTimePoint><MediaDuration>PT1S18N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:10:24F25</MediaTimePoint><MediaDuration>PT1S18N25F</MediaDuration></MediaTime><FractionalPresence><ZoomIn>127</ZoomIn></FractionalPresence><AmountOfMotion><ZoomIn>218</ZoomIn></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-5.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAMABIAHQABgBfAFYASABgADsALwA3ADYACABGAFIAWwBqAEUAngDRAOIA1gD4AKAAYAARAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAADIASgBEARAAzAWaAZgALQAFAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABYAEwb5AUoAmAAZAB8AcABUAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:10:2F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>33 -70 -9 91 3 15 28 25 10 12 10 18 -34 14 2 -2 -7 1 3 7 -15 6 12 9 -15 2 11 5 -15 5 1 1 0 -3 0 1 0 2 1 1 1 -3 1 2 1 0 0 6 1 -2 2 2 4 4 3 1 1 0 0 -2 1 0 -3 -8</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>34</YDCCoeff><CbDCCoeff>24</CbDCCoeff><CrDCCoeff>41</CrDCCoeff><YACCoeff27>10 23 12 16 15 18 11 19 18 18 13 18 10 11 8 16 17 18 18 18 15 17 11 20 14 15 18</YACCoeff27><CbACCoeff9>15 17 14 19 18 17 19 15 18</CbACCoeff9><CrACCoeff9>21 12 18 11 16 17 14 17 14</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>4 0 2 3 2 2 3 6 5 3 1 1 2 2 2 6 0 3 5 1 5 0 2 1 1 3 3 5 5 3 3 1 2 2 1 7 0 0 2 1 6 0 0 4 2 3 2 6 5 3 1 0 1 2 2 6 0 2 2 1 5 1 2 6 5 1 4 2 6 6 4 2 5 2 4 4 3 4 4 2</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>21</SpatialCoherency><Value><Percentage>11</Percentage><Index>190 178 169</Index></Value><Value><Percentage>5</Percentage><Index>218 210 210</Index></Value><Value><Percentage>4</Percentage><Index>129 119 111</Index></Value><Value><Percentage>4</Percentage><Index>22 14 11</Index></Value><Value><Percentage>2</Percentage><Index>220 109 71</Index></Value><Value><Percentage>2</Percentage><Index>117 19 26</Index></Value><Value><Percentage>2</Percentage><Index>90 67 35</Index></Value><Value><Percentage>1</Percentage><Index>33 20 68</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
      </TemporalDecomposition>
     </VideoSegment>
     <VideoSegment id="scene-3">
      <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:scene"/>
      <MediaTime><MediaTimePoint>T00:00:12:17F25</MediaTimePoint><MediaDuration>PT4S13N25F</MediaDuration></MediaTime>
      <TemporalDecomposition criteria="shots" gap="false" overlap="false">
       <VideoSegment id="shot-6">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:12:17F25</MediaTimePoint><MediaDuration>PT4S13N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>34 79 2 29 -22 -38 -4 8 -29 -50 -31 0 -2 9 8 13 -4 7 -3 9 -5 9 -7 6 -11 3 0 2 -5 5 0 -3 -3 -3 -3 -15 -3 -3 -3 -3 0 -2 -1 -3 -6 0 4 7 0 2 2 1 1 2 3 0 -2 0 0 -2 0 0 -3 -4</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity><DominantDirection>4</DominantDirection></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-6.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:12:17F25</MediaTimePoint><MediaDuration>PT2S15N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:12:17F25</MediaTimePoint><MediaDuration>PT2S15N25F</MediaDuration></MediaTime><FractionalPresence><PanRight>127</PanRight><RollClockwise>7</RollClockwise></FractionalPresence><AmountOfMotion><PanRight>419</PanRight><RollClockwise>194</RollClockwise></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-6.micro-2">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:15:7F25</MediaTimePoint><MediaDuration>PT1S23N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:15:7F25</MediaTimePoint><MediaDuration>PT1S23N25F</MediaDuration></MediaTime><FractionalPresence><RollClockwise>127</RollClockwise></FractionalPresence><AmountOfMotion><RollClockwise>377</RollClockwise></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-6.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAAAGCDQA1wBtABIAFgARAA0ACgAJAAYABAAEAAMABgADAAIAAwACAAUAAAACAAEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQAHABgAMAPUBdYABgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAwAVACQHAgKkABAACAAEAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:13:14F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>1 77 -11 24 -22 -41 -5 14 -31 -50 -31 -2 2 12 10 19 -4 9 -3 7 -5 8 -8 4 -9 4 -3 1 -5 5 1 -4 -3 -3 -3 -15 -3 -3 -3 -3 0 -2 0 -1 -5 0 3 4 1 1 2 2 1 1 2 -2 -2 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>4</YDCCoeff><CbDCCoeff>31</CbDCCoeff><CrDCCoeff>31</CrDCCoeff><YACCoeff27>16 16 16 17 16 16 16 17 17 17 16 16 16 16 15 15 16 16 16 16 16 16 15 15 15 16 16</YACCoeff27><CbACCoeff9>16 16 16 16 16 16 16 16 16</CbACCoeff9><CrACCoeff9>16 16 16 16 16 16 16 16 16</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>2 1 4 2 4 1 1 2 2 3 0 0 2 1 4 0 1 1 1 4 0 0 0 2 3 1 1 3 2 3 0 1 2 1 2 0 0 1 1 4 0 0 1 0 4 0 1 2 2 3 1 1 4 2 3 1 0 3 3 2 0 0 2 1 4 0 0 2 3 5 1 1 3 2 2 1 0 2 1 4</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>29</SpatialCoherency><Value><Percentage>30</Percentage><Index>13 16 15</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
      </TemporalDecomposition>
     </VideoSegment>
     <VideoSegment id="scene-4">
      <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:scene"/>
      <MediaTime><MediaTimePoint>T00:00:17:5F25</MediaTimePoint><MediaDuration>PT9S8N25F</MediaDuration></MediaTime>
      <TemporalDecomposition criteria="shots" gap="false" overlap="false">
       <VideoSegment id="shot-7">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:17:5F25</MediaTimePoint><MediaDuration>PT3S3N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-88 -50 -90 60 34 14 22 33 31 14 11 20 39 13 19 20 -4 1 0 2 -15 5 0 4 -15 3 2 0 -15 5 1 -4 3 0 0 1 0 0 1 2 1 1 1 3 1 2 4 3 12 2 2 3 2 3 4 1 -5 0 0 -2 1 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-7.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:17:5F25</MediaTimePoint><MediaDuration>PT2S6N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:17:5F25</MediaTimePoint><MediaDuration>PT2S6N25F</MediaDuration></MediaTime><FractionalPresence><ZoomOut>127</ZoomOut></FractionalPresence><AmountOfMotion><ZoomOut>263</ZoomOut></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-7.micro-2">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:19:11F25</MediaTimePoint><MediaDuration>PT0S22N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:19:11F25</MediaTimePoint><MediaDuration>PT0S22N25F</MediaDuration></MediaTime><FractionalPresence><Fixed>127</Fixed></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-7.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAgAiAGcAUwB8AAUAWABPAHkA7wDpAIsAgwCyAI8A/QB1AHcAcAAeACkALwAQABQAFgABAE8AAQAAAAAAAAAAAAAAAAAAAAAAAAAAAAIAMgBiACgClgOsAQ0BMADDAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAEAJgBmAI0BOADmAnkCGADVAWIAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:18:15F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-90 -48 -84 60 33 14 22 33 31 13 12 17 39 14 18 21 -4 1 0 3 -15 5 0 5 -15 2 1 1 -15 5 1 -4 2 0 0 1 0 0 1 3 2 1 1 3 1 2 4 2 13 2 2 2 3 3 3 1 -4 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>22</YDCCoeff><CbDCCoeff>10</CbDCCoeff><CrDCCoeff>57</CrDCCoeff><YACCoeff27>12 26 14 14 15 17 8 15 15 18 17 16 13 18 16 15 16 15 16 16 14 16 13 15 15 16 18</YACCoeff27><CbACCoeff9>17 13 19 16 14 16 19 17 17</CbACCoeff9><CrACCoeff9>17 15 12 17 21 16 15 14 16</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>1 2 7 2 6 1 3 6 1 2 2 2 2 7 2 2 2 4 3 6 2 1 5 2 5 3 3 5 3 3 3 1 4 6 2 3 2 5 2 5 4 1 4 1 4 1 3 3 6 3 2 3 5 1 3 2 1 3 3 5 4 0 2 5 4 1 1 2 3 3 4 1 5 3 3 2 1 6 3 6</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>20</SpatialCoherency><Value><Percentage>8</Percentage><Index>179 92 45</Index></Value><Value><Percentage>7</Percentage><Index>167 45 16</Index></Value><Value><Percentage>5</Percentage><Index>198 129 81</Index></Value><Value><Percentage>3</Percentage><Index>98 27 13</Index></Value><Value><Percentage>3</Percentage><Index>42 10 5</Index></Value><Value><Percentage>2</Percentage><Index>248 232 213</Index></Value><Value><Percentage>2</Percentage><Index>218 179 145</Index></Value><Value><Percentage>1</Percentage><Index>231 146 56</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
       <VideoSegment id="shot-8">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:20:8F25</MediaTimePoint><MediaDuration>PT1S20N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-83 -51 -83 62 17 14 20 23 14 13 9 20 -10 14 19 18 -7 1 -2 8 -15 5 0 0 -15 2 2 4 -15 5 1 -4 3 -1 0 1 0 0 1 2 10 1 1 3 1 2 4 5 -15 0 2 2 2 3 3 -2 -15 0 0 -2 1 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-8.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:20:8F25</MediaTimePoint><MediaDuration>PT1S20N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:20:8F25</MediaTimePoint><MediaDuration>PT1S20N25F</MediaDuration></MediaTime><FractionalPresence><Fixed>127</Fixed></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-8.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAwAFAA0AEAAXACcANwAyABcASgCOAN4BDQFKAU8BQQE9AKUAQgBYAAQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAADsAOAG5BA4CAQHFAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAIALwAzAvcE/AGmAAMAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:21:3F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-80 -55 -88 63 15 14 21 24 14 13 10 22 -10 14 19 17 -7 1 -1 7 -15 5 0 0 -15 2 2 5 -15 5 1 -4 3 -2 0 1 -1 0 1 3 11 0 1 3 1 2 4 5 -15 0 2 2 2 3 3 -1 -15 -1 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>26</YDCCoeff><CbDCCoeff>14</CbDCCoeff><CrDCCoeff>49</CrDCCoeff><YACCoeff27>14 14 17 16 18 17 14 17 15 16 17 17 18 16 16 17 15 16 17 16 15 15 17 15 14 17 14</YACCoeff27><CbACCoeff9>12 17 17 16 20 15 15 16 15</CbACCoeff9><CrACCoeff9>19 15 16 15 14 17 17 16 17</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>2 4 6 6 5 5 1 5 6 6 6 1 5 6 4 1 2 2 2 1 4 2 5 7 5 5 2 5 5 4 5 2 6 4 4 2 5 4 5 1 1 5 4 7 4 4 3 6 6 5 5 2 6 4 5 0 5 5 3 0 1 5 3 6 3 2 4 5 7 5 3 2 6 6 3 4 2 3 6 0</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>17</SpatialCoherency><Value><Percentage>11</Percentage><Index>151 111 78</Index></Value><Value><Percentage>7</Percentage><Index>178 137 106</Index></Value><Value><Percentage>5</Percentage><Index>125 78 42</Index></Value><Value><Percentage>3</Percentage><Index>176 154 147</Index></Value><Value><Percentage>3</Percentage><Index>106 79 62</Index></Value><Value><Percentage>1</Percentage><Index>44 27 13</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
       <VideoSegment id="shot-9">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:22:3F25</MediaTimePoint><MediaDuration>PT1S15N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-91 -47 -87 58 34 14 22 34 31 14 12 17 40 13 18 22 -4 1 0 2 -15 5 0 5 -15 3 1 0 -15 5 1 -4 2 0 0 1 0 0 1 2 -1 1 1 3 1 2 4 4 12 2 2 3 3 3 3 0 -6 0 0 -2 1 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-9.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:22:3F25</MediaTimePoint><MediaDuration>PT1S15N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:22:3F25</MediaTimePoint><MediaDuration>PT1S15N25F</MediaDuration></MediaTime><FractionalPresence><Fixed>127</Fixed></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-9.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAwAxAHsAUwB+ADwACQBMAGIAzgDuAJYAkgC2AJEA1wC1AHcAdQAfACwAHwASABIAFgA8AAoAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAIwBsAAoCjAPTATUAzwEEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAIADQCwALUA2wE6AncCLQC+ARUAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:22:7F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-92 -46 -86 58 34 14 22 34 31 14 12 17 41 13 18 22 -4 1 0 2 -15 5 0 5 -15 3 1 0 -15 5 1 -4 2 0 0 1 0 0 1 2 -1 1 1 3 1 2 4 4 11 2 2 3 3 3 3 0 -6 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>21</YDCCoeff><CbDCCoeff>10</CbDCCoeff><CrDCCoeff>56</CrDCCoeff><YACCoeff27>12 25 13 12 16 17 7 15 14 17 16 16 12 19 16 15 16 15 16 16 14 15 14 15 15 15 17</YACCoeff27><CbACCoeff9>18 13 20 16 14 16 19 17 18</CbACCoeff9><CrACCoeff9>16 15 12 16 19 16 14 14 16</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>0 1 5 0 6 0 4 7 0 3 1 2 1 7 5 2 1 6 5 5 1 1 6 1 6 3 3 5 2 3 4 1 3 6 3 1 2 6 5 6 2 1 5 3 5 1 3 4 6 4 2 2 4 1 3 2 2 3 5 5 3 1 4 6 5 2 0 2 3 2 2 2 5 2 3 3 1 7 2 5</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>21</SpatialCoherency><Value><Percentage>9</Percentage><Index>177 91 44</Index></Value><Value><Percentage>6</Percentage><Index>197 130 82</Index></Value><Value><Percentage>6</Percentage><Index>166 45 15</Index></Value><Value><Percentage>3</Percentage><Index>93 27 14</Index></Value><Value><Percentage>3</Percentage><Index>39 12 6</Index></Value><Value><Percentage>2</Percentage><Index>245 231 214</Index></Value><Value><Percentage>2</Percentage><Index>217 176 139</Index></Value><Value><Percentage>1</Percentage><Index>231 146 56</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
       <VideoSegment id="shot-10">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:23:18F25</MediaTimePoint><MediaDuration>PT2S20N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-78 -46 -84 62 23 10 19 23 17 9 8 21 -7 14 19 17 -7 -1 -3 8 -15 5 0 0 -15 2 2 5 -15 5 1 -4 3 -2 -3 0 1 0 1 4 14 -1 1 3 1 2 4 5 -15 0 2 2 2 3 3 -1 -15 -1 0 -2 1 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity><DominantDirection>0</DominantDirection></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-10.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:23:18F25</MediaTimePoint><MediaDuration>PT1S23N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:23:18F25</MediaTimePoint><MediaDuration>PT1S23N25F</MediaDuration></MediaTime><FractionalPresence><PanLeft>127</PanLeft></FractionalPresence><AmountOfMotion><PanLeft>192</PanLeft></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-10.micro-2">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:25:16F25</MediaTimePoint><MediaDuration>PT0S22N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:25:16F25</MediaTimePoint><MediaDuration>PT0S22N25F</MediaDuration></MediaTime><FractionalPresence><Fixed>127</Fixed></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-10.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAAQAIAAwAEAAfACUALwAzACEAQwCPANkBAwFrAVoBRQEiAMsAWAATAAQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAbwGuBI8CEAFEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAMALQAcAkYFigHhAAMAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:24:13F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-82 -52 -84 64 17 14 21 24 15 13 10 23 -7 14 19 16 -7 1 -1 7 -15 5 0 0 -15 2 2 6 -15 5 1 -4 3 -3 0 1 -1 0 1 3 11 0 1 3 1 2 4 5 -15 0 2 2 2 3 3 -2 -15 -1 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>26</YDCCoeff><CbDCCoeff>14</CbDCCoeff><CrDCCoeff>49</CrDCCoeff><YACCoeff27>15 15 17 15 18 16 15 17 15 16 17 16 18 16 16 16 15 15 17 16 15 16 17 16 15 15 15</YACCoeff27><CbACCoeff9>13 17 17 16 20 15 14 16 15</CbACCoeff9><CrACCoeff9>18 15 16 16 13 17 18 16 17</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>2 3 6 5 6 4 3 5 5 5 6 1 6 5 5 2 2 4 4 2 3 2 6 6 5 5 2 6 7 4 5 1 5 6 5 3 5 6 4 1 3 4 2 7 3 3 4 4 5 6 4 2 6 5 4 1 4 6 3 1 0 4 3 6 2 1 4 6 7 4 4 2 6 7 3 5 2 3 6 1</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>17</SpatialCoherency><Value><Percentage>10</Percentage><Index>153 111 74</Index></Value><Value><Percentage>7</Percentage><Index>177 137 107</Index></Value><Value><Percentage>5</Percentage><Index>126 78 41</Index></Value><Value><Percentage>4</Percentage><Index>163 139 129</Index></Value><Value><Percentage>2</Percentage><Index>119 92 80</Index></Value><Value><Percentage>1</Percentage><Index>84 53 29</Index></Value><Value><Percentage>1</Percentage><Index>40 28 18</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
      </TemporalDecomposition>
     </VideoSegment>
     <VideoSegment id="scene-5">
      <Header xsi:type="DescriptionMetadataType"><Confidence>0.97</Confidence></Header>
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:scene"/>
      <MediaTime><MediaTimePoint>T00:00:26:13F25</MediaTimePoint><MediaDuration>PT2S20N25F</MediaDuration></MediaTime>
      <TemporalDecomposition criteria="shots" gap="false" overlap="false">
       <VideoSegment id="shot-11">
        <Header xsi:type="DescriptionMetadataType"><Confidence>1.0</Confidence></Header>
        <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>
        <MediaTime><MediaTimePoint>T00:00:26:13F25</MediaTimePoint><MediaDuration>PT2S20N25F</MediaDuration></MediaTime>
        <VisualDescriptor xsi:type="GoFGoPColorType" aggregation="Average"><ScalableColor numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-110 -24 -64 58 -42 12 20 25 -29 11 9 16 -22 14 19 22 -7 1 2 7 -3 5 0 1 -15 2 2 0 -3 5 1 -4 -3 -3 -1 0 0 -2 1 -3 -4 -2 1 3 1 2 4 4 1 -1 2 2 2 3 3 0 0 0 0 -2 1 0 -3 -3</Coeff></ScalableColor></VisualDescriptor>
        <VisualDescriptor xsi:type="MotionActivityType"><Intensity>1</Intensity></VisualDescriptor>
        <TemporalDecomposition criteria="camera motion" gap="false" overlap="false">
         <VideoSegment id="shot-11.micro-1">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:26:13F25</MediaTimePoint><MediaDuration>PT1S24N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:26:13F25</MediaTimePoint><MediaDuration>PT1S24N25F</MediaDuration></MediaTime><FractionalPresence><ZoomOut>127</ZoomOut></FractionalPresence><AmountOfMotion><ZoomOut>240</ZoomOut></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
         <VideoSegment id="shot-11.micro-2">
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:microsegment"/>
          <MediaTime><MediaTimePoint>T00:00:28:12F25</MediaTimePoint><MediaDuration>PT0S21N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="CameraMotionType"><Segment xsi:type="MixtureCameraMotionSegmentType"><MediaTime><MediaTimePoint>T00:00:28:12F25</MediaTimePoint><MediaDuration>PT0S21N25F</MediaDuration></MediaTime><FractionalPresence><Fixed>127</Fixed></FractionalPresence><AmountOfMotion></AmountOfMotion></Segment></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
        <TemporalDecomposition criteria="keyframes" gap="true" overlap="false">
         <VideoSegment id="shot-11.key-1">
          <MediaLocator><InlineMedia type="application/x-mp7gen-histograms"><MediaData64>AAAAAIwBFAI0BhgDUAHcAHQAfACIAIAAiAB0AJgA8ADwANQCNANgAIAAaAAYBfwFoABoAAwABAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAFACIFYwR2AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAMACwbyAwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA</MediaData64></InlineMedia></MediaLocator>
          <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:keyframe"/>
          <MediaTime><MediaTimePoint>T00:00:27:8F25</MediaTimePoint><MediaDuration>PT0S1N25F</MediaDuration></MediaTime>
          <VisualDescriptor xsi:type="ScalableColorType" numOfCoeff="64" numOfBitplanesDiscarded="0"><Coeff>-105 -28 -67 61 -40 12 21 23 -31 11 10 14 -22 14 19 22 -7 1 1 7 0 5 0 -1 -15 2 2 0 -3 5 1 -4 -3 -3 -1 0 0 -1 0 -4 -4 -5 1 3 1 2 3 5 1 -1 2 2 2 3 3 0 0 0 0 -2 1 0 -3 -3</Coeff></VisualDescriptor>
          <VisualDescriptor xsi:type="ColorLayoutType"><YDCCoeff>23</YDCCoeff><CbDCCoeff>23</CbDCCoeff><CrDCCoeff>36</CrDCCoeff><YACCoeff27>4 27 20 22 22 22 20 19 14 17 19 18 20 16 16 17 18 17 17 18 17 15 14 14 14 14 17</YACCoeff27><CbACCoeff9>19 14 15 15 15 15 15 16 17</CbACCoeff9><CrACCoeff9>14 18 16 17 17 17 16 16 16</CrACCoeff9></VisualDescriptor>
          <VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>0 0 0 0 0 1 2 4 5 4 0 0 0 1 0 0 0 0 0 0 1 0 2 1 2 3 2 3 7 3 3 3 3 4 2 2 1 1 2 1 3 0 1 3 2 3 1 5 4 3 4 4 5 4 4 2 6 5 3 3 1 0 1 2 1 3 0 2 2 2 3 1 3 1 4 0 1 0 0 3</BinCounts></VisualDescriptor>
          <VisualDescriptor xsi:type="DominantColorType"><ColorQuantization><Component>R</Component><NumOfBins>256</NumOfBins><Component>G</Component><NumOfBins>256</NumOfBins><Component>B</Component><NumOfBins>256</NumOfBins></ColorQuantization><SpatialCoherency>26</SpatialCoherency><Value><Percentage>12</Percentage><Index>27 24 20</Index></Value><Value><Percentage>10</Percentage><Index>209 195 168</Index></Value><Value><Percentage>7</Percentage><Index>158 147 126</Index></Value><Value><Percentage>2</Percentage><Index>100 93 79</Index></Value></VisualDescriptor>
         </VideoSegment>
        </TemporalDecomposition>
       </VideoSegment>
      </TemporalDecomposition>
     </VideoSegment>
    </TemporalDecomposition>
    <TemporalDecomposition criteria="transitions" gap="true" overlap="false">
     <VideoSegment id="transition-1">
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:dissolve"/>
      <MediaTime><MediaTimePoint>T00:00:02:21F25</MediaTimePoint><MediaDuration>PT0S20N25F</MediaDuration></MediaTime>
     </VideoSegment>
     <VideoSegment id="transition-2">
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:fade"/>
      <MediaTime><MediaTimePoint>T00:00:12:4F25</MediaTimePoint><MediaDuration>PT1S1N25F</MediaDuration></MediaTime>
     </VideoSegment>
     <VideoSegment id="transition-3">
      <StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:wipe"/>
      <MediaTime><MediaTimePoint>T00:00:16:20F25</MediaTimePoint><MediaDuration>PT0S21N25F</MediaDuration></MediaTime>
     </VideoSegment>
    </TemporalDecomposition>
   </Video>
  </MultimediaContent>
 </Description>
 <Description xsi:type="ContentEntityType">
  <MultimediaContent xsi:type="MultimediaCollectionType">
   <Collection xsi:type="SegmentCollectionType" name="index">
    <SegmentCollection id="cluster-1">
     <SegmentRef idref="shot-1"/>
     <SegmentRef idref="shot-11"/>
    </SegmentCollection>
    <SegmentCollection id="cluster-2">
     <SegmentRef idref="shot-2"/>
     <SegmentRef idref="shot-4"/>
    </SegmentCollection>
    <SegmentCollection id="cluster-3">
     <SegmentRef idref="shot-3"/>
     <SegmentRef idref="shot-5"/>
    </SegmentCollection>
    <SegmentCollection id="cluster-4">
     <SegmentRef idref="shot-6"/>
    </SegmentCollection>
    <SegmentCollection id="cluster-5">
     <SegmentRef idref="shot-7"/>
     <SegmentRef idref="shot-9"/>
    </SegmentCollection>
    <SegmentCollection id="cluster-6">
     <SegmentRef idref="shot-8"/>
     <SegmentRef idref="shot-10"/>
    </SegmentCollection>
   </Collection>
  </MultimediaContent>
 </Description>
</Mpeg7>
