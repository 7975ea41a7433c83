    // Binary. Each part shows by itself how many bytes it takes, and no count is believed before its bytes are seen.
    sealed partial class Scanner
    {
        const string CutShort = "is cut short", BadSize = "has a count or a length that does not fit the message";
        const string Leftover = "has bytes that the template has no place for";

        // Where the message or the current occurrence starts, and where the outermost length says that the message ends.
        int origin, framedEnd;

        bool ReadBinary(Part format)
        {
            if (start == size) return false;
            int nearestEnd = 0;
            for (int i = 0; i < format.Body.Length; i++)
            {
                int farthest = faultAt;
                Form = format.Body[i];
                next = Try(Form, start, size);
                if (next > start && next < size && framedEnd == 0) PreferWhole(format.Body, i);
                if (next > start) return true;
                if (faultAt > farthest) nearestEnd = framedEnd;
            }
            Form = null;
            next = start;
            while (next < size && Data[next] == 0) next++;
            if (next == size && Line > 0) return false; // the unused end of a buffer
            next = nearestEnd > 0 ? nearestEnd : size;
            return true;
        }

        // A template has left bytes over. One with as many literal bytes that takes them all is better.
        // A template with no literal is known only by its size, so the datagram must be a multiple of that.
        void PreferWhole(Part[] forms, int first)
        {
            if (Form.LiteralBytes == 0 && (size - start) % (next - start) != 0)
            {
                next = Fail(null, next, Leftover);
                return;
            }
            for (int i = first + 1; i < forms.Length && forms[i].LiteralBytes == Form.LiteralBytes; i++)
            {
                if (Try(forms[i], start, size) != size) continue;
                Form = forms[i];
                next = size;
                return;
            }
            if (tried != Form) Try(Form, start, size);
        }

        int MatchBinary(Part template, int at)
        {
            origin = at;
            framedEnd = 0;
            return MatchParts(template.Body, at, true);
        }

        int MatchParts(Part[] parts, int at, bool outermost = false)
        {
            foreach (Part part in parts)
            {
                if (at == Failed || (at == end && part.Optional)) break;
                switch (part.Kind)
                {
                    case PartKind.Literal: at = MatchLiteral(part.Lead, at); break;
                    case PartKind.Scalar: case PartKind.Bits: at = MatchScalar(part, at); break;
                    case PartKind.String: case PartKind.Nested: at = part.Chars != null ? MatchCharacters(part, at) : MatchSized(part, at); break;
                    case PartKind.Group: at = MatchBinaryGroup(part, at); break;
                    case PartKind.If: at = MatchParts(part.Branch(Values[part.Tested.Slot].Int), at); break;
                    case PartKind.Length: at = MatchLength(part, at, outermost); break;
                }
            }
            return at;
        }

        int MatchLiteral(byte[] literal, int at)
        {
            foreach (byte b in literal)
            {
                if (at == end) return Fail(null, at, CutShort);
                if (Data[at] != b) return at == start ? Failed : Fail(null, at, null);
                at++;
            }
            return at;
        }

        // A negative number has all its upper bits set.
        long TakeNumber(Part number, Part owner, ref int at)
        {
            Part field = owner.Name == null ? null : owner;
            long bits = 0;
            if (number.Kind >= PartKind.Varint)
            {
                for (int i = 0; i < 10 && at + i < end && (i < 9 || Data[at + i] <= 1); i++)
                {
                    bits |= (long)(Data[at + i] & 0x7F) << 7 * i;
                    if (Data[at + i] >= 0x80) continue;
                    at += i + 1;
                    return number.Kind == PartKind.Zigzag ? (bits >> 1 & long.MaxValue) ^ -(bits & 1) : bits;
                }
                at = Fail(field, at, end - at < 10 ? CutShort : "overflows the field");
                return 0;
            }
            int count = number.Bits / 8;
            if (end - at < count)
            {
                at = Fail(field, at, CutShort);
                return 0;
            }
            for (int i = 0; i < count; i++) bits |= (long)Data[at + i] << 8 * (number.BigEndian ? count - 1 - i : i);
            at += count;
            for (int i = 0; i < number.Marks.Length; i++)
                if (number.Marks[i] == bits) return TakeNumber(number.Body[i], owner, ref at);
            return number.Cut(bits);
        }

        int MatchScalar(Part part, int from)
        {
            int at = from;
            long bits = TakeNumber(part.Number, part, ref at);
            if (at == Failed) return Failed;
            if (part.Kind == PartKind.Scalar) return SetScalar(part, bits) ? at : Fail(part, from, null);
            foreach (Part field in part.Body)
                if (!SetScalar(field, field.Number.Cut(bits >> field.Shift))) return Fail(field, from, null);
            return at;
        }

        bool SetScalar(Part field, long bits)
        {
            Part number = field.Number;
            if (field.Type == FieldType.Bool && bits != 0) bits = 1;
            Value value = number.HasSign ? Value.Of(bits) : Value.Of(unchecked((ulong)bits));
            if (number.Kind == PartKind.Float) value = Value.Of(ToFloat(bits, number.Bits));
            else if (field.Type == FieldType.Float) value = Value.Of(value.Float / field.Steps + field.Offset);
            if (!(Math.Abs(value.Float) <= MaxNumber) || (field.Enum != null && field.Enum.IndexOf(bits) < 0)) return false;
            Set(field, value, 0, Failed);
            return true;
        }

        static double ToFloat(long bits, int width)
        {
            if (width == 64) return BitConverter.Int64BitsToDouble(bits);
            if (width == 32) return BitConverter.Int32BitsToSingle(unchecked((int)bits));
            int exponent = (int)bits >> 10 & 0x1F, fraction = (int)bits & 0x3FF;
            double magnitude = exponent == 0x1F ? double.NaN : (exponent == 0 ? fraction : (long)(fraction | 0x400) << exponent - 1) / 16777216.0;
            return bits >= 0x8000 ? -magnitude : magnitude;
        }

        // Returns a part's count, and fails unless there are bytes left for so many units.
        int TakeCount(Part part, int unitBytes, ref int at)
        {
            int from = at;
            long count = part.Prefix != null ? TakeNumber(part.Prefix, part, ref at) : part.From != null ? Values[part.From.Slot].Int : part.Fixed;
            if (at != Failed && (count < 0 || count > (end - at) / unitBytes)) at = Fail(part.Name == null ? null : part, from, part.Fixed > 0 ? CutShort : BadSize);
            return at == Failed ? 0 : (int)count;
        }

        int SkipPadding(Part part, int from, int at)
        {
            at += part.Padding(at - from);
            return at > end ? Fail(part.Name == null ? null : part, from, CutShort) : at;
        }

        // Text, bytes, or a template of another format.
        int MatchSized(Part part, int from)
        {
            int to = end, after = end;
            if (part.Counted)
            {
                int count = TakeCount(part, part.Unit, ref from);
                if (from == Failed) return Failed;
                after = from + count * part.Unit;
                to = part.Until.Length > 0 || (part.Fixed > 0 && !part.Hex) ? Find(from, after, Nul) : Failed;
                if (to == Failed) to = after;
            }
            else if (part.Until.Length > 0)
            {
                to = Find(from, end, Nul);
                if (to == Failed) return Fail(part.Name == null ? null : part, from, CutShort);
                after = to + 1;
            }
            after = SkipPadding(part, from, after);
            if (after == Failed) return Failed;
            if (part.Kind == PartKind.String)
            {
                Set(part, new Value { Holds = part.Hex ? Holds.Bytes : Holds.Text }, from, to);
                return after;
            }
            int used = Match(part.Inner, from, to);
            if (used == Failed) return Fail(null, from, null);
            return part.TakesRest ? used : SkipBlanks(used, to) < to ? Fail(null, used, Leftover) : after;
        }

        // Text whose characters are numbers: UTF-16 if they have two bytes, and else bytes of UTF-8.
        int MatchCharacters(Part field, int at)
        {
            int count = field.Counted ? TakeCount(field, Math.Max(1, field.Chars.Size), ref at) : int.MaxValue, from = at, text = Length, previous = 0;
            for (bool ended = false; at != Failed && count > 0 && (at < end || !field.TakesRest); count--)
            {
                long bits = TakeNumber(field.Chars, field, ref at);
                int unit = (int)(bits & 0xFFFF);
                ended |= bits == 0 && (field.Until.Length > 0 || field.Fixed > 0);
                if (ended && !field.Counted) break;
                if (ended) continue;
                if (field.Chars.Size != 2) Add(unit);
                else if (Pair(previous, unit) == Failed) AddRune(unit);
                else
                {
                    Length -= 3; // the U+FFFD that stood for the first half
                    AddRune(Pair(previous, unit));
                }
                previous = unit;
            }
            if (at == Failed) return Failed;
            Set(field, new Value { Holds = Holds.Text }, text, Length);
            return SkipPadding(field, from, at);
        }

        int MatchBinaryGroup(Part group, int at)
        {
            int count = group.Counted ? TakeCount(group, 1, ref at) : int.MaxValue, outer = origin;
            for (; at != Failed && count > 0 && (at < end || !group.TakesRest); count--)
            {
                if (group.Until.Length > 0 && Has(at, end, group.Until))
                {
                    at += group.Until.Length;
                    break;
                }
                origin = at;
                int fields = BeginRow();
                at = MatchParts(group.Body, at);
                EndRow(fields);
            }
            origin = outer;
            return at;
        }

        int MatchLength(Part length, int from, bool outermost)
        {
            int at = from, outer = end;
            long count = TakeNumber(length.Number, length, ref at);
            if (at == Failed) return Failed;
            long last = count < 0 || count > int.MaxValue ? Failed : (length.Whole ? origin : at) + count + (long)length.Offset;
            if (last < at || last > end) return Fail(null, from, BadSize);
            end = (int)last;
            if (outermost) framedEnd = end;
            at = MatchParts(length.Body, at);
            if (at != Failed && at < end) at = Fail(null, at, Leftover);
            end = outer;
            return at;
        }
    }

    sealed partial class Writer
    {
        // Where the message or the current occurrence starts.
        int origin;

        void WriteBinary(Part template)
        {
            origin = Length;
            WriteParts(template.Body);
        }

        void WriteParts(Part[] parts)
        {
            for (int i = 0; i < parts.Length && !LacksAll(parts, i, parts.Length); i++)
            {
                Part part = parts[i];
                int from = Length;
                switch (part.Kind)
                {
                    case PartKind.Literal: Add(part.Lead); break;
                    case PartKind.Scalar: AddNumber(part.Number, BitsOf(part)); break;
                    case PartKind.If: WriteParts(part.Branch(BitsOf(part.Tested))); break;
                    case PartKind.Group: WriteBinaryGroup(part); break;
                    case PartKind.Bits:
                        long bits = 0;
                        foreach (Part field in part.Body) bits |= (BitsOf(field) & ~(-2L << field.Number.Bits - 1)) << field.Shift;
                        AddNumber(part.Number, part.Number.Widest.Cut(bits));
                        break;
                    case PartKind.Length:
                        AddZeros(part.Number.Size);
                        WriteParts(part.Body);
                        PutSize(from, part.Number, Length - (part.Whole ? origin : from + part.Number.Size) - (long)part.Offset);
                        break;
                    default:
                        AddZeros(part.Prefix == null ? 0 : part.Prefix.Size);
                        int content = Length, units = WriteContent(part);
                        AddZeros(part.Padding(Length - content));
                        if (part.Prefix != null) PutSize(from, part.Prefix, units);
                        break;
                }
            }
        }

        void WriteBinaryGroup(Part group)
        {
            int outer = origin;
            if (group.Prefix != null) AddNumber(group.Prefix, Fit(Occurrences(group), group.Prefix));
            for (int n = 1; n <= Occurrences(group); n++)
            {
                row = n;
                origin = Length;
                WriteParts(group.Body);
            }
            origin = outer;
            tooLong |= group.Fixed > 0 && Occurrences(group) > group.Fixed;
            if (group.Fixed > Occurrences(group)) AddZeros((group.Fixed - Occurrences(group)) * group.Unit);
            Add(group.Until);
        }

        void AddZeros(int count) { while (count-- > 0) Add(0); }

        // Returns a count or a length, and notes if its number can't hold it.
        long Fit(long size, Part number)
        {
            tooLong |= size < 0 || (ulong)size > number.Highest;
            return size;
        }

        // Writes a size at a place, where room has been left if its number has a fixed size.
        void PutSize(int at, Part number, long size)
        {
            int end = Length;
            AddNumber(number, Fit(size, number));
            int width = Length - end, more = width - number.Size;
            Add(Data, end, end + width);
            Array.Copy(Data, at, Data, at + more, end - at);
            Array.Copy(Data, end + width, Data, at, width);
            Length = end + more;
        }

        // Writes a number in its shortest form. Bits that it has no room for are dropped.
        void AddNumber(Part number, long bits)
        {
            if (number.Kind >= PartKind.Varint)
            {
                ulong rest = unchecked((ulong)(number.Kind == PartKind.Zigzag ? bits << 1 ^ bits >> 63 : bits));
                for (; rest >= 0x80; rest >>= 7) Add((int)(rest & 0x7F) | 0x80);
                Add((int)rest);
                return;
            }
            if (number.Body.Length > 0 && (number.Cut(bits) != bits || Contains(number.Marks, (int)(bits & 0xFF))))
            {
                int escape = 0;
                while (escape < number.Body.Length - 1 && number.Body[escape].Cut(bits) != bits) escape++;
                Add(number.Marks[escape]);
                number = number.Body[escape];
            }
            for (int i = 0; i < number.Bits; i += 8) Add((int)(bits >> (number.BigEndian ? number.Bits - 8 - i : i) & 0xFF));
        }

        // A field's number on the wire. A coordinate or a fraction that is out of range stops at its end.
        // Any other whole number keeps its low bits, as a counter does.
        long BitsOf(Part field)
        {
            Part number = field.Number;
            if (field.Measures != null)
            {
                int mark = Length, size = field.Measures.Kind == PartKind.Group ? Occurrences(field.Measures) : WriteContent(field.Measures);
                Length = mark;
                return Fit(size, number);
            }
            Value value = Parsed(field);
            double real = double.IsNaN(value.Float) ? 0 : value.Float;
            if (field.Type == FieldType.Bool) return real != 0 ? 1 : 0;
            if (number.Kind == PartKind.Float) return FloatBits(real, number.Bits);
            if (value.Holds != Holds.Decimal && field.Type != FieldType.Float && !field.Position) return number.Widest.Cut(value.Int);
            long highest = unchecked((long)number.Highest), lowest = number.HasSign ? ~highest : 0;
            double steps = Value.Nearest((real - field.Offset) * field.Steps, -1e20, 1e20);
            return steps <= lowest ? lowest : steps >= number.Highest ? highest : steps < 0 ? (long)steps : unchecked((long)(ulong)steps);
        }

        static long FloatBits(double real, int width)
        {
            double limit = width == 16 ? 65504 : width == 32 ? float.MaxValue : MaxNumber;
            real = Math.Max(-limit, Math.Min(real, limit));
            if (width == 64) return BitConverter.DoubleToInt64Bits(real);
            if (width == 32) return BitConverter.SingleToInt32Bits((float)real);
            // The fraction's leading 1 adds to the exponent's bits, as does a carry from rounding.
            long exponent = 0;
            double fraction = Math.Abs(real) * 16777216;
            for (; fraction >= 2048; fraction /= 2) exponent++;
            return (exponent << 10) + (long)Math.Round(fraction) + (BitConverter.DoubleToInt64Bits(real) < 0 ? 0x8000 : 0);
        }

        // Writes what the size of a String or a Nested counts, and returns that size.
        int WriteContent(Part part)
        {
            int from = Length;
            if (part.Kind == PartKind.Nested) Write(part.Inner);
            else AddString(part);
            if (part.Chars != null) return ToCharacters(part, from);
            Add(part.Until);
            int units = Math.Max(part.Fixed, (Length - from + part.Unit - 1) / part.Unit);
            tooLong |= part.Fixed > 0 && units > part.Fixed;
            AddZeros(from + units * part.Unit - Length);
            return units;
        }

        // Writes text or bytes, cut to what the field holds. A NUL that would end it becomes "_".
        void AddString(Part field)
        {
            Value value = Get(field);
            int from = Length;
            bool hex = field.Hex && value.Holds == Holds.Text && (value.End - value.Start) % 2 == 0;
            for (int at = value.Start; hex && at < value.End; at++) hex = HexValue(Data[at]) != Failed;
            for (int at = value.Start; at < value.End; at += hex ? 2 : 1) Add(hex ? HexValue(Data[at]) << 4 | HexValue(Data[at + 1]) : Data[at]);
            if (field.MaxBytes > 0 && Length - from > field.MaxBytes)
            {
                Length = from + field.MaxBytes;
                while (!field.Hex && Length > from && Data[Length] >> 6 == 2) Length--;
            }
            for (int at = from; at < Length && (field.Until.Length > 0 || (field.Fixed > 0 && !field.Hex)); at++)
                if (Data[at] == 0) Data[at] = (byte)'_';
        }

        // Turns the text from a place on into characters that are numbers, and returns how many.
        int ToCharacters(Part field, int from)
        {
            Part character = field.Chars, counter = field.Prefix ?? field.From?.Number;
            int end = Length, count = 0;
            int room = (counter != null ? (int)Math.Min(counter.Highest, 1 << 30) : field.Fixed > 0 ? field.Fixed : int.MaxValue) - field.Until.Length;
            for (int at = from; at < end && count < room; count++)
            {
                int c = character.Size == 2 ? TakeRune(ref at, end) : Data[at++];
                if (c > 0xFFFF)
                {
                    if (count + 1 == room) break;
                    AddNumber(character, 0xD7C0 + (c >> 10));
                    c = 0xDC00 + (c & 0x3FF);
                    count++;
                }
                AddNumber(character, character.Bits == 8 ? character.Cut(c) : c);
            }
            for (int total = Math.Max(field.Fixed, count + field.Until.Length); count < total; count++) AddNumber(character, 0);
            Remove(from, end);
            return count;
        }
    }
