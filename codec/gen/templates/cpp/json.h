<%define "json scanner"%>
    // JSON is read in one pass along the template's tree, skipping whatever else it holds.

    // The first field that was wrong or missing. The match goes on, since a later literal may show that this is another message.
    PartRef wrong = nullptr;
    Label wrongCause = nullptr;
    // How many of the template's members the message has. With none, a missing field is no news.
    Int64 recognised = 0;
    // For each object that is being read, which of its members were found.
    Buffer seen;

    bool ReadJson(PartRef format) {
        int at;
        do {
            at = SkipBlanks(next, size);
            next = Max(at, Max(Skip(at, size, format->Delimiter), Skip(at, size, ByteOrderMark)));
        } while (next > at);
        if (at == size) return false;
        bool scalars = false;
        for (PartRef form : format->Body) {
            scalars |= form->Inner->Kind != EPartKind::Object && form->Inner->Kind != EPartKind::Array;
            next = Try(form, at, size);
            if (next == Failed) continue;
            Form = form;
            return true;
        }
        next = scalars || Data[at] == '{' || Data[at] == '[' ? SkipValue(at, size, 0) : Failed;
        if (next == Failed) next = Find(at, size, format->Delimiter);
        if (next != Failed) return true;
        next = size;
        return Line == 0 || Find(start, at, Nul) == Failed || Contains(format->Delimiter, 0); // else it is left over from an earlier message
    }

    int MatchJson(PartRef pattern, int at) {
        PartRef outer = wrong;
        Label outerCause = wrongCause;
        wrong = nullptr;
        Int64 before = recognised;
        int after = MatchValue(pattern->Inner, SkipSpace(at, end));
        if (after != Failed && wrong != nullptr) after = wrongCause != nullptr && recognised == before ? Failed : Fail(wrong, at, wrongCause);
        wrong = outer;
        wrongCause = outerCause;
        return after;
    }

    void Wrong(PartRef field, Label cause) {
        if (wrong != nullptr) return;
        wrong = field;
        wrongCause = cause;
    }

    // Notes that the message has no such value, and returns whether it may still be the template's.
    bool Lacks(PartRef node) {
        if (node->Kind == EPartKind::Field && !node->Optional) Wrong(node, "is missing");
        return node->Kind == EPartKind::Field || node->Optional;
    }

    int MatchValue(PartRef node, int at) {
        int opener = Peek(at, end);
        if (node->Kind == EPartKind::Object && opener == '{') return MatchObject(node, at);
        if (node->Kind == EPartKind::Array && opener == '[') return MatchArray(node, at);
        int after = SkipValue(at, end, 0), from = at, to = after;
        if (after == Failed) return Failed;
        bool unquoted = opener == '"' && (node->Quoted || node->Kind == EPartKind::Nested), container = opener == '{' || opener == '[';
        unquoted |= opener == '"' && node->Enum != nullptr && Parse(node, from, to).Holds == EHolds::Nothing; // an enum's word
        if (unquoted) Unquote(from, to);
        if (node->Kind == EPartKind::Literal) {
            if (Is(from, to, unquoted ? node->Content : node->Lead)) return after;
            const Value number = node->Type == EFieldType::Float ? ParseNumber(from, to, true, false) : Value{};
            return number.Holds != EHolds::Nothing && number.Float == node->Offset ? after : Failed;
        }
        if (node->Kind == EPartKind::Nested) {
            const int used = unquoted ? Match(node->Inner, from, to) : Failed;
            return used != Failed && SkipBlanks(used, to) == to ? after : Failed;
        }
        if (node->Kind == EPartKind::Field) {
            if (container && node->Quoted) return Failed;
            const Value value = Parse(node, from, to);
            if (Is(at, after, Null) && (node->Optional || node->Quoted || node->Type != EFieldType::Text)) Lacks(node);
            else if (value.Holds == EHolds::Nothing) Wrong(node, nullptr);
            else Set(node, value, from, to);
            return after;
        }
        if (node->Optional && Is(at, after, Null)) return after;
        // Go writes an empty list as null, and Lua can't tell an empty list from an empty table.
        return node->Group != nullptr && node->Body.Length == 0 && (Is(at, after, Null) || (container && after == at + 2)) ? after : Failed;
    }

    int MatchObject(PartRef node, int at) {
        int marks = seen.Length;
        for (int i = 0; i < node->Body.Length; i++) seen.Add(0);
        for (bool more = Enter(at, end, '}'); more; more = NextMember(at, end, '}')) at = MatchMember(node, at, marks);
        for (int i = 0; i < node->Body.Length && at != Failed; i++)
            if (seen.Data[marks + i] == 0 && !Lacks(node->Body[i])) at = Failed;
        seen.Length = marks;
        return at;
    }

    // A key goes to the member that has it, or else to one whose key is a field, or else to the group.
    int MatchMember(PartRef node, int at, int marks) {
        int from = at, to = SkipString(at, end), value = SkipColon(to, end), place = Failed;
        if (value == Failed) return Failed;
        Unquote(from, to);
        for (int i = 0; i < node->Body.Length; i++) {
            PartRef key = node->Body[i]->Key;
            if (key->Kind == EPartKind::Literal ? Is(from, to, key->Content) : place == Failed && seen.Data[marks + i] == 0) place = i;
        }
        if (place == Failed && node->Group == nullptr) return SkipValue(value, end, 0);
        PartRef member = place == Failed ? node->Group->Body[0] : node->Body[place];
        int fields = place == Failed ? BeginRow() : 0;
        at = member->Key->Kind == EPartKind::Literal || MatchValue(member->Key, at) != Failed ? MatchValue(member, value) : Failed;
        if (place == Failed) EndRow(fields);
        else seen.Data[marks + place] = 1;
        if (place != Failed) recognised++;
        return at;
    }

    int MatchArray(PartRef node, int at) {
        bool more = Enter(at, end, ']');
        more = MatchElements(node->Body, at, more);
        while (more && node->Group != nullptr) {
            int fields = BeginRow();
            more = MatchElements(node->Group->Body, at, true);
            EndRow(fields);
        }
        for (; more; more = NextMember(at, end, ']')) at = SkipValue(at, end, 0);
        return at;
    }

    // more says, before and after, whether the array has elements left.
    bool MatchElements(const PartList& elements, int& at, bool more) {
        for (PartRef element : elements) {
            if (more) {
                recognised++;
                at = MatchValue(element, at);
                more = NextMember(at, end, ']');
            } else if (at != Failed && !Lacks(element)) at = Failed;
        }
        return more;
    }
<%end%>
<%define "json writer"%>
    // JSON is written with no white space, as JavaScript's JSON.stringify does.

    void WriteJson(PartRef pattern) { WriteValue(pattern->Inner, pattern->Delimiter); }

    void WriteValue(PartRef node, Bytes delimiter) {
        int from = Length;
        if (node->Kind == EPartKind::Literal) Add(node->Lead);
        else if (node->Kind == EPartKind::Field) WriteJsonField(node, delimiter);
        else if (node->Kind == EPartKind::Nested) {
            Write(node->Inner);
            Quote(from, delimiter);
        } else {
            // Each member is written with a comma after it, and the closing bracket takes the place of the last.
            Add(node->Kind == EPartKind::Object ? '{' : '[');
            WriteMembers(node->Body, 0, node->GroupAt, false, delimiter);
            for (int n = 1; node->Group != nullptr && n <= Occurrences(node->Group); n++) {
                row = n;
                WriteMembers(node->Group->Body, 0, node->Group->Body.Length, false, delimiter);
            }
            WriteMembers(node->Body, node->GroupAt, node->Body.Length, node->Group == nullptr, delimiter);
            Length = Max(from + 1, Length - 1);
            Add(node->Kind == EPartKind::Object ? '}' : ']');
        }
    }

    // An optional member with no value is left out. Such an element is null, unless it is among the last of its array.
    void WriteMembers(const PartList& members, int from, int to, bool last, Bytes delimiter) {
        for (int i = from; i < to; i++) {
            PartRef member = members[i];
            if (Lacks(member) && (member->Key != nullptr || (last && LacksAll(members, i, to)))) continue;
            if (member->Key != nullptr) {
                WriteValue(member->Key, delimiter);
                Add(':');
            }
            if (Lacks(member)) Add(Null);
            else WriteValue(member, delimiter);
            Add(',');
        }
    }

    // Text becomes a string if the template says so, or if it is no JSON value.
    void WriteJsonField(PartRef field, Bytes delimiter) {
        Value given = Get(field), value = Parsed(field);
        int from = Length;
        bool asGiven = given.Holds == EHolds::Text && (value.Holds == EHolds::Nothing || (field->Numeric() && SkipScalar(given.Start, given.End) == given.End));
        if (field->Type == EFieldType::Text || asGiven) AddAgain(given.Start, given.End);
        else if (field->Type == EFieldType::Bool) Add(Booleans[value.Int != 0 ? 3 : 2]);
        else if (value.Holds != EHolds::Decimal) AddWhole(field, value);
        else if (field->Type != EFieldType::Float) AddShortest(std::abs(value.Float) < ExactLimit ? static_cast<double>(value.Int) : value.Float);
        else if (!field->Position || !(std::abs(value.Float) < 1e6)) AddShortest(value.Float);
        else AddShortest(Value::Nearest(value.Float * Powers[field->Decimals], -1e20, 1e20) / Powers[field->Decimals]);
        bool isText = given.Holds == EHolds::Text || !field->Numeric();
        if (field->Quoted || (isText && (SkipValue(from, Length, 0) != Length || IsNotFinite(from, Length) || Find(from, Length, delimiter) != Failed)))
            Quote(from, delimiter);
    }

    // Makes a string of the text from a place on. The first byte of a delimiter in it is escaped too.
    void Quote(int from, Bytes delimiter) {
        int end = Length;
        Add('"');
        for (int at = from; at < end;) {
            bool delimits = delimiter.Length > 0 && Has(at, end, delimiter);
            int c = TakeRune(at, end);
            if (c >= 0x80 || (c >= ' ' && c != '"' && c != '\\' && !delimits)) {
                AddRune(c);
                continue;
            }
            int letter = c == '/' ? Failed : EscapedBytes.IndexOf(c);
            Add('\\');
            Add(letter >= 0 ? EscapeLetters[letter] : static_cast<int>('u'));
            if (letter >= 0) continue;
            AddHex(0);
            AddHex(c);
        }
        Add('"');
        Remove(from, end);
    }
<%end%>
