<%define "binary scanner"%>
    // Binary. Each part shows by itself how many bytes it takes, and no count is believed before its bytes are seen.

    static constexpr Label CutShort = "is cut short", BadSize = "has a count or a length that does not fit the message";
    static constexpr Label Leftover = "has bytes that the pattern has no place for";

    // Where the message or the current occurrence starts, and where the outermost length says that the message ends.
    int origin = 0, framedEnd = 0;

    bool ReadBinary(PartRef format) {
        if (start == size) return false;
        int nearestEnd = 0;
        for (int i = 0; i < format->Body.Length; i++) {
            int farthest = faultAt;
            Form = format->Body[i];
            next = Try(Form, start, size);
            if (next > start && next < size && framedEnd == 0) PreferWhole(format->Body, i);
            if (next > start) return true;
            if (faultAt > farthest) nearestEnd = framedEnd;
        }
        Form = nullptr;
        next = start;
        while (next < size && Data[next] == 0) next++;
        if (next == size && Line > 0) return false; // the unused end of a buffer
        next = nearestEnd > 0 ? nearestEnd : size;
        return true;
    }

    // A template has left bytes over. One with as many literal bytes that takes them all is better.
    // A template with no literal is known only by its size, so the datagram must be a multiple of that.
    void PreferWhole(const PartList& forms, int first) {
        if (Form->LiteralBytes == 0 && (size - start) % (next - start) != 0) {
            next = Fail(nullptr, next, Leftover);
            return;
        }
        for (int i = first + 1; i < forms.Length && forms[i]->LiteralBytes == Form->LiteralBytes; i++) {
            if (Try(forms[i], start, size) != size) continue;
            Form = forms[i];
            next = size;
            return;
        }
        if (tried != Form) Try(Form, start, size);
    }

    int MatchBinary(PartRef pattern, int at) {
        origin = at;
        framedEnd = 0;
        return MatchParts(pattern->Body, at, true);
    }

    int MatchParts(const PartList& parts, int at, bool outermost = false) {
        for (PartRef part : parts) {
            if (at == Failed || (at == end && part->Optional)) break;
            switch (part->Kind) {
                case EPartKind::Literal: at = MatchLiteral(part->Lead, at); break;
                case EPartKind::Scalar: case EPartKind::Bits: at = MatchScalar(part, at); break;
                case EPartKind::String: case EPartKind::Nested: at = part->Chars != nullptr ? MatchCharacters(part, at) : MatchSized(part, at); break;
                case EPartKind::Group: at = MatchBinaryGroup(part, at); break;
                case EPartKind::If: at = MatchParts(part->Branch(Values[part->Tested->Slot].Int), at); break;
                default: at = MatchLength(part, at, outermost); break;
            }
        }
        return at;
    }

    int MatchLiteral(Bytes literal, int at) {
        for (std::uint8_t b : literal) {
            if (at == end) return Fail(nullptr, at, CutShort);
            if (Data[at] != b) return at == start ? Failed : Fail(nullptr, at, nullptr);
            at++;
        }
        return at;
    }

    // A negative number has all its upper bits set.
    Int64 TakeNumber(PartRef number, PartRef owner, int& at) {
        PartRef field = owner->Name == nullptr ? nullptr : owner;
        Int64 bits = 0;
        if (number->Kind >= EPartKind::Varint) {
            for (int i = 0; i < 10 && at + i < end && (i < 9 || Data[at + i] <= 1); i++) {
                bits |= Shifted(Data[at + i] & 0x7F, 7 * i);
                if (Data[at + i] >= 0x80) continue;
                at += i + 1;
                return number->Kind == EPartKind::Zigzag ? (bits >> 1 & INT64_MAX) ^ -(bits & 1) : bits;
            }
            at = Fail(field, at, end - at < 10 ? CutShort : "overflows the field");
            return 0;
        }
        int count = number->Bits / 8;
        if (end - at < count) {
            at = Fail(field, at, CutShort);
            return 0;
        }
        for (int i = 0; i < count; i++) bits |= Shifted(Data[at + i], 8 * (number->BigEndian ? count - 1 - i : i));
        at += count;
        for (int i = 0; i < number->Marks.Length; i++)
            if (number->Marks[i] == bits) return TakeNumber(number->Body[i], owner, at);
        return number->Cut(bits);
    }

    int MatchScalar(PartRef part, int from) {
        int at = from;
        Int64 bits = TakeNumber(part->Number, part, at);
        if (at == Failed) return Failed;
        if (part->Kind == EPartKind::Scalar) return SetScalar(part, bits) ? at : Fail(part, from, nullptr);
        for (PartRef field : part->Body)
            if (!SetScalar(field, field->Number->Cut(bits >> field->Shift))) return Fail(field, from, nullptr);
        return at;
    }

    bool SetScalar(PartRef field, Int64 bits) {
        PartRef number = field->Number;
        if (field->Type == EFieldType::Bool && bits != 0) bits = 1;
        Value value = number->HasSign() ? Value::Of(bits) : Value::Of((static_cast<UInt64>(bits)));
        if (number->Kind == EPartKind::Float) value = Value::Of(ToFloat(bits, number->Bits));
        else if (field->Type == EFieldType::Float) value = Value::Of(value.Float / field->Steps + field->Offset);
        if (!(std::abs(value.Float) <= MaxNumber) || (field->Enum != nullptr && field->Enum->IndexOf(bits) < 0)) return false;
        Set(field, value, 0, Failed);
        return true;
    }

    static double ToFloat(Int64 bits, int width) {
        if (width == 64) return BitCast<double>(bits);
        if (width == 32) return BitCast<float>(static_cast<std::uint32_t>(bits));
        int exponent = static_cast<int>(bits) >> 10 & 0x1F, fraction = static_cast<int>(bits) & 0x3FF;
        double magnitude = exponent == 0x1F ? HUGE_VAL : std::ldexp(exponent == 0 ? fraction : fraction | 0x400, Max(exponent, 1) - 25);
        return bits >= 0x8000 ? -magnitude : magnitude;
    }

    // Returns a part's count, and fails unless there are bytes left for so many units.
    int TakeCount(PartRef part, int unitBytes, int& at) {
        int from = at;
        Int64 count = part->Prefix != nullptr ? TakeNumber(part->Prefix, part, at) : part->From != nullptr ? Values[part->From->Slot].Int : part->Fixed;
        if (at != Failed && (count < 0 || count > (end - at) / unitBytes)) at = Fail(part->Name == nullptr ? nullptr : part, from, part->Fixed > 0 ? CutShort : BadSize);
        return at == Failed ? 0 : static_cast<int>(count);
    }

    int SkipPadding(PartRef part, int from, int at) {
        at += part->Padding(at - from);
        return at > end ? Fail(part->Name == nullptr ? nullptr : part, from, CutShort) : at;
    }

    // Text, bytes, or a template of another format.
    int MatchSized(PartRef part, int from) {
        int to = end, after = end;
        if (part->Counted()) {
            int count = TakeCount(part, part->Unit, from);
            if (from == Failed) return Failed;
            after = from + count * part->Unit;
            to = part->Until.Length > 0 || (part->Fixed > 0 && !part->Hex) ? Find(from, after, Nul) : Failed;
            if (to == Failed) to = after;
        } else if (part->Until.Length > 0) {
            to = Find(from, end, Nul);
            if (to == Failed) return Fail(part->Name == nullptr ? nullptr : part, from, CutShort);
            after = to + 1;
        }
        after = SkipPadding(part, from, after);
        if (after == Failed) return Failed;
        if (part->Kind == EPartKind::String) {
            Set(part, Value{part->Hex ? EHolds::Bytes : EHolds::Text}, from, to);
            return after;
        }
        int used = Match(part->Inner, from, to);
        if (used == Failed) return Fail(nullptr, from, nullptr);
        return part->TakesRest() ? used : SkipBlanks(used, to) < to ? Fail(nullptr, used, Leftover) : after;
    }

    // Text whose characters are numbers: UTF-16 if they have two bytes, and else bytes of UTF-8.
    int MatchCharacters(PartRef field, int at) {
        int count = field->Counted() ? TakeCount(field, Max(1, field->Chars->Size()), at) : INT32_MAX, from = at, text = Length, previous = 0;
        for (bool ended = false; at != Failed && count > 0 && (at < end || !field->TakesRest()); count--) {
            Int64 bits = TakeNumber(field->Chars, field, at);
            int unit = static_cast<int>(bits & 0xFFFF);
            ended |= bits == 0 && (field->Until.Length > 0 || field->Fixed > 0);
            if (ended && !field->Counted()) break;
            if (ended) continue;
            if (field->Chars->Size() != 2) Add(unit);
            else if (Pair(previous, unit) == Failed) AddRune(unit);
            else {
                Length -= 3; // the U+FFFD that stood for the first half
                AddRune(Pair(previous, unit));
            }
            previous = unit;
        }
        if (at == Failed) return Failed;
        Set(field, Value{EHolds::Text}, text, Length);
        return SkipPadding(field, from, at);
    }

    int MatchBinaryGroup(PartRef group, int at) {
        int count = group->Counted() ? TakeCount(group, 1, at) : INT32_MAX, outer = origin;
        for (; at != Failed && count > 0 && (at < end || !group->TakesRest()); count--) {
            if (group->Until.Length > 0 && Has(at, end, group->Until)) {
                at += group->Until.Length;
                break;
            }
            origin = at;
            int fields = BeginRow();
            at = MatchParts(group->Body, at);
            EndRow(fields);
        }
        origin = outer;
        return at;
    }

    int MatchLength(PartRef length, int from, bool outermost) {
        int at = from, outer = end;
        Int64 count = TakeNumber(length->Number, length, at);
        if (at == Failed) return Failed;
        Int64 last = count < 0 || count > INT32_MAX ? Failed : (length->Whole ? origin : at) + count + static_cast<Int64>(length->Offset);
        if (last < at || last > end) return Fail(nullptr, from, BadSize);
        end = static_cast<int>(last);
        if (outermost) framedEnd = end;
        at = MatchParts(length->Body, at);
        if (at != Failed && at < end) at = Fail(nullptr, at, Leftover);
        end = outer;
        return at;
    }
<%end%>
<%define "binary writer"%>
    // Where the message or the current occurrence starts.
    int origin = 0;

    void WriteBinary(PartRef pattern) {
        origin = Length;
        WriteParts(pattern->Body);
    }

    void WriteParts(const PartList& parts) {
        for (int i = 0; i < parts.Length && !LacksAll(parts, i, parts.Length); i++) {
            PartRef part = parts[i];
            int from = Length;
            switch (part->Kind) {
                case EPartKind::Literal: Add(part->Lead); break;
                case EPartKind::Scalar: AddNumber(part->Number, BitsOf(part)); break;
                case EPartKind::If: WriteParts(part->Branch(BitsOf(part->Tested))); break;
                case EPartKind::Group: WriteBinaryGroup(part); break;
                case EPartKind::Bits: {
                    Int64 bits = 0;
                    for (PartRef field : part->Body) bits |= Shifted(BitsOf(field) & ~Shifted(-2, field->Number->Bits - 1), field->Shift);
                    AddNumber(part->Number, part->Number->Widest()->Cut(bits));
                    break;
                }
                case EPartKind::Length:
                    AddZeros(part->Number->Size());
                    WriteParts(part->Body);
                    PutSize(from, part->Number, Length - (part->Whole ? origin : from + part->Number->Size()) - static_cast<Int64>(part->Offset));
                    break;
                default:
                    AddZeros(part->Prefix == nullptr ? 0 : part->Prefix->Size());
                    int content = Length, units = WriteContent(part);
                    AddZeros(part->Padding(Length - content));
                    if (part->Prefix != nullptr) PutSize(from, part->Prefix, units);
                    break;
            }
        }
    }

    void WriteBinaryGroup(PartRef group) {
        int outer = origin;
        if (group->Prefix != nullptr) AddNumber(group->Prefix, Fit(Occurrences(group), group->Prefix));
        for (int n = 1; n <= Occurrences(group); n++) {
            row = n;
            origin = Length;
            WriteParts(group->Body);
        }
        origin = outer;
        tooLong |= group->Fixed > 0 && Occurrences(group) > group->Fixed;
        AddZeros((group->Fixed - Occurrences(group)) * group->Unit);
        Add(group->Until);
    }

    void AddZeros(int count) { while (count-- > 0) Add(0); }

    // Returns a count or a length, and notes if its number can't hold it.
    Int64 Fit(Int64 size, PartRef number) {
        tooLong |= size < 0 || static_cast<UInt64>(size) > number->Highest();
        return size;
    }

    // Writes a size at a place, where room has been left if its number has a fixed size.
    void PutSize(int at, PartRef number, Int64 size) {
        int end = Length;
        AddNumber(number, Fit(size, number));
        int width = Length - end, more = width - number->Size();
        AddAgain(end, end + width);
        Move(at, at + more, end - at);
        Move(end + width, at, width);
        Length = end + more;
    }

    // Writes a number in its shortest form. Bits that it has no room for are dropped.
    void AddNumber(PartRef number, Int64 bits) {
        if (number->Kind >= EPartKind::Varint) {
            UInt64 rest = (static_cast<UInt64>(number->Kind == EPartKind::Zigzag ? Shifted(bits, 1) ^ bits >> 63 : bits));
            for (; rest >= 0x80; rest >>= 7) Add(static_cast<int>(rest & 0x7F) | 0x80);
            Add(static_cast<int>(rest));
            return;
        }
        if (number->Body.Length > 0 && (number->Cut(bits) != bits || Contains(number->Marks, static_cast<int>(bits & 0xFF)))) {
            int escape = 0;
            while (escape < number->Body.Length - 1 && number->Body[escape]->Cut(bits) != bits) escape++;
            Add(number->Marks[escape]);
            number = number->Body[escape];
        }
        for (int i = 0; i < number->Bits; i += 8) Add(static_cast<int>(bits >> (number->BigEndian ? number->Bits - 8 - i : i) & 0xFF));
    }

    // A field's number on the wire. A coordinate or a fraction that is out of range stops at its end.
    // Any other whole number keeps its low bits, as a counter does.
    Int64 BitsOf(PartRef field) {
        PartRef number = field->Number;
        if (field->Measures != nullptr) {
            int mark = Length, size = field->Measures->Kind == EPartKind::Group ? Occurrences(field->Measures) : WriteContent(field->Measures);
            Length = mark;
            return Fit(size, number);
        }
        Value value = Parsed(field);
        double real = std::isnan(value.Float) ? 0 : value.Float;
        if (field->Type == EFieldType::Bool) return real != 0 ? 1 : 0;
        if (number->Kind == EPartKind::Float) return FloatBits(real, number->Bits);
        if (value.Holds != EHolds::Decimal && field->Type != EFieldType::Float && !field->Position) return number->Widest()->Cut(value.Int);
        Int64 highest = (static_cast<Int64>(number->Highest())), lowest = number->HasSign() ? ~highest : 0;
        double steps = Value::Nearest((real - field->Offset) * field->Steps, -1e20, 1e20);
        return steps <= static_cast<double>(lowest) ? lowest : steps >= static_cast<double>(number->Highest()) ? highest : steps < 0 ? static_cast<Int64>(steps) : (static_cast<Int64>(static_cast<UInt64>(steps)));
    }

    static Int64 FloatBits(double real, int width) {
        double limit = width == 16 ? 65504 : width == 32 ? FLT_MAX : MaxNumber;
        real = Max(-limit, Min(real, limit));
        if (width == 64) return BitCast<Int64>(real);
        if (width == 32) return BitCast<std::int32_t>(static_cast<float>(real));
        // The fraction's leading 1 adds to the exponent's bits, as does a carry from rounding.
        Int64 exponent = 0;
        double fraction = std::abs(real) * 16777216;
        for (; fraction >= 2048; fraction /= 2) exponent++;
        return (exponent << 10) + static_cast<Int64>(std::nearbyint(fraction)) + (std::signbit(real) ? 0x8000 : 0);
    }

    // Writes what the size of a String or a Nested counts, and returns that size.
    int WriteContent(PartRef part) {
        int from = Length;
        if (part->Kind == EPartKind::Nested) Write(part->Inner);
        else AddString(part);
        if (part->Chars != nullptr) return ToCharacters(part, from);
        Add(part->Until);
        int units = Max(part->Fixed, (Length - from + part->Unit - 1) / part->Unit);
        tooLong |= part->Fixed > 0 && units > part->Fixed;
        AddZeros(from + units * part->Unit - Length);
        return units;
    }

    // Writes text or bytes, cut to what the field holds. A NUL that would end it becomes "_".
    void AddString(PartRef field) {
        Value value = Get(field);
        int from = Length;
        bool hex = field->Hex && value.Holds == EHolds::Text && (value.End - value.Start) % 2 == 0;
        for (int at = value.Start; hex && at < value.End; at++) hex = HexValue(Data[at]) != Failed;
        for (int at = value.Start; at < value.End; at += hex ? 2 : 1) Add(hex ? HexValue(Data[at]) << 4 | HexValue(Data[at + 1]) : Data[at]);
        if (field->MaxBytes > 0 && Length - from > field->MaxBytes) {
            Length = from + field->MaxBytes;
            while (!field->Hex && Length > from && Data[Length] >> 6 == 2) Length--;
        }
        for (int at = from; at < Length && (field->Until.Length > 0 || (field->Fixed > 0 && !field->Hex)); at++)
            if (Data[at] == 0) Data[at] = static_cast<std::uint8_t>('_');
    }

    // Turns the text from a place on into characters that are numbers, and returns how many.
    int ToCharacters(PartRef field, int from) {
        PartRef character = field->Chars, counter = field->From != nullptr ? field->From->Number : field->Prefix;
        int end = Length, count = 0;
        int room = (counter != nullptr ? static_cast<int>(Min<UInt64>(counter->Highest(), 1 << 30)) : field->Fixed > 0 ? field->Fixed : INT32_MAX) - field->Until.Length;
        for (int at = from; at < end && count < room; count++) {
            int c = character->Size() == 2 ? TakeRune(at, end) : Data[at++];
            if (c > 0xFFFF) {
                if (count + 1 == room) break;
                AddNumber(character, 0xD7C0 + (c >> 10));
                c = 0xDC00 + (c & 0x3FF);
                count++;
            }
            AddNumber(character, character->Bits == 8 ? character->Cut(c) : c);
        }
        for (int total = Max(field->Fixed, count + field->Until.Length); count < total; count++) AddNumber(character, 0);
        Remove(from, end);
        return count;
    }
<%end%>
