# Every part of the JSON format.
version: 1
name: json game
port: 7003
format: json
delimiter: "\n"
enums: {action: {Jump: jump, Duck: 7}}
messages:
  UPDATE:
    client: '{"v":1,"op":2,"pos":[{x},{y},{z}],"yaw":{yaw},"on":{on:bool}}'
    server:
      - '{"v":1,"op":2,"players":[{repeat}{"id":"{uid:text}","x":{x},"y":{y},"z":{z},"hp":{health?}}{end}],"n":{seq}}'
      - '{"type":"all",{repeat}"{uid:text}":[{x},{y},{z}]{end},"n":{seq}}'
  CHAT: '{"v":1,"op":5,"name":"{name}","team":{team},"do":"{action:action}","any":{extra},"count":"{count:int}","no":null}'
  ACT: '{"v":1,"op":9,"do":{action:action}}'
  SPARSE: '{"v":1,"op":6,"a":{a:int?},"b":[{b:int?},{c:float?},{d:byte?}]}'
  SLOTS: '{"v":1,"op":77,"slots":[{repeat}{"at":[{c:float?}]}{end}]}'
  PAIRS: '["all",{repeat}{uid:text},{c:float}{end}]'
  KEYED: '{"v":1,"op":7,"who":{"{name}":{"at":"{text}{b:int} {c:float}{end}"}}}'
  INNER: '{"v":1,"op":8,"data":"{json}[{repeat}"{name}"{end}]{end}"}'
