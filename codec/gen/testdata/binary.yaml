# Every part of the binary format. The server sends each message, and the client one with another tag.
version: 1
name: binary
port: 7002
format: binary
enums: {gun: {Rifle: 10, Bow: -2}}
types: {int: i8 80=i16 81=i32, string: text len=nul chars=int}
messages:
  UPDATE:
    client: "20 {x:i16} {y:f32} {z:i32 steps=16}"
    server: "03 {tick:u32} {repeat count=u8}{uid:u16} {x:f32} {y:f16} {z:i16 steps=16}{end} ee"
  whole_numbers: {server: "01 {a:u8} {b:i8} {c:u16} {d:i16be} {e:u24} {f:i32} {g:u64} {h:i64} {i:varint} {j:zigzag} {k:i48be}"}
  FRACTIONS: {server: "02 {half:f16} {single:f32be} {double:f64} {yaw:u8 steps=256/360} {low:u8 steps=2 offset=-64} {on:bool}"}
  ENUMS: {server: "04 {team:team as=u8} {gun:gun as=i16} {on:bool as=u32} {if gun != Bow}{ammo:u8}{end} {spare?:u8}"}
  TEXTS: {server: "05 {t1:text len=u8} {t2:text len=4} {t3:text len=nul} {t4:text len=u32 pad=4} {t5:text len=i32+nul} {t6:text}"}
  BYTES: {server: "06 {token:bytes len=3} {items:bytes len=varint unit=2} {more:bytes}"}
  CHARS: {server: "07 {t1:text len=u8 chars=u16} {t2:text len=3 chars=u16be} {n1:int} {n2:int} {n3:int} {t3:string}"}
  BITS: {server: "08 {bits as=u16}{a:u3}{on:bool}{b:i4}{team:team as=u2}{part:u6 steps=2}{end} {bits as=u8 first=high}{c:u3}{d:u2}{end}"}
  FLAGS: {server: "09 {flags:u8} {if flags & 4}{a:u8}{end} {if flags & 0x3 == 2}{b:u8}{else}{b:u16}{end}"}
  SLOTS: {server: "7d {repeat count=3}{uid:u8} {a:u8}{end} {seq:u8}"}
  UNTIL: {server: "0a {repeat until=ff}{uid:int} {on:bool} {if on}{a:u8}{end}{end} {seq:u8}"}
  SIZES: {server: "0b {n:varint} {size:u8} {name:text len=size} {repeat count=n}{uid:u8}{end}"}
  LENGTHS: {server: "0c {length:varint of=rest} {repeat}{size:u8 of=all} {name:text}{end}"}
  INNER_TEXT: {server: "0d {text len=varint pad=4}S{repeat};{uid}{end}{end} {seq:u8}"}
  INNER_JSON: {server: '0e {length:u16be of=all}{json}{"op":"hello","nick":"{name}"}{end}'}
  FORMS: {server: ["0f {value:u8}", "0f {value:i32} {wide:u8}", "0f ff {wide:text len=u8} {value:f32}"]}
