    // JSON is read in one pass along the template's tree, skipping whatever else it holds.
    sealed partial class Scanner
    {
        // The first field that was wrong or missing. The match goes on, since a later literal may show that this is another message.
        Part wrong;
        string wrongCause;
        // How many of the template's members the message has. With none, a missing field is no news.
        long recognised;
        // For each object that is being read, which of its members were found.
        readonly Buffer seen = new Buffer();

        bool ReadJson(Part format)
        {
            int at;
            do
            {
                at = SkipBlanks(next, size);
                next = Math.Max(at, Math.Max(Skip(at, size, format.Delimiter), Skip(at, size, ByteOrderMark)));
            } while (next > at);
            if (at == size) return false;
            bool scalars = false;
            foreach (Part form in format.Body)
            {
                scalars |= form.Inner.Kind != PartKind.Object && form.Inner.Kind != PartKind.Array;
                next = Try(form, at, size);
                if (next == Failed) continue;
                Form = form;
                return true;
            }
            next = scalars || Data[at] == '{' || Data[at] == '[' ? SkipValue(at, size, 0) : Failed;
            if (next == Failed) next = Find(at, size, format.Delimiter);
            if (next != Failed) return true;
            next = size;
            return Line == 0 || Find(start, at, Nul) == Failed || Contains(format.Delimiter, 0); // else it is left over from an earlier message
        }

        int MatchJson(Part template, int at)
        {
            Part outer = wrong;
            string outerCause = wrongCause;
            wrong = null;
            long before = recognised;
            int after = MatchValue(template.Inner, SkipSpace(at, end));
            if (after != Failed && wrong != null) after = wrongCause != null && recognised == before ? Failed : Fail(wrong, at, wrongCause);
            wrong = outer;
            wrongCause = outerCause;
            return after;
        }

        void Wrong(Part field, string cause)
        {
            if (wrong != null) return;
            wrong = field;
            wrongCause = cause;
        }

        // Notes that the message has no such value, and returns whether it may still be the template's.
        bool Lacks(Part node)
        {
            if (node.Kind == PartKind.Field && !node.Optional) Wrong(node, "is missing");
            return node.Kind == PartKind.Field || node.Optional;
        }

        int MatchValue(Part node, int at)
        {
            int opener = Peek(at, end);
            if (node.Kind == PartKind.Object && opener == '{') return MatchObject(node, at);
            if (node.Kind == PartKind.Array && opener == '[') return MatchArray(node, at);
            int after = SkipValue(at, end, 0), from = at, to = after;
            if (after == Failed) return Failed;
            bool unquoted = opener == '"' && (node.Quoted || node.Kind == PartKind.Nested), container = opener == '{' || opener == '[';
            unquoted |= opener == '"' && node.Enum != null && Parse(node, from, to).Holds == Holds.Nothing; // an enum's word
            if (unquoted) Unquote(ref from, ref to);
            switch (node.Kind)
            {
                case PartKind.Literal:
                    if (Is(from, to, unquoted ? node.Content : node.Lead)) return after;
                    Value number = node.Type == FieldType.Float ? ParseNumber(from, to, true, false) : default(Value);
                    return number.Holds != Holds.Nothing && number.Float == node.Offset ? after : Failed;
                case PartKind.Nested:
                    int used = unquoted ? Match(node.Inner, from, to) : Failed;
                    return used != Failed && SkipBlanks(used, to) == to ? after : Failed;
                case PartKind.Field:
                    if (container && node.Quoted) return Failed;
                    Value value = Parse(node, from, to);
                    if (Is(at, after, Null) && (node.Optional || node.Quoted || node.Type != FieldType.Text)) Lacks(node);
                    else if (value.Holds == Holds.Nothing) Wrong(node, null);
                    else Set(node, value, from, to);
                    return after;
            }
            if (node.Optional && Is(at, after, Null)) return after;
            // Go writes an empty list as null, and Lua can't tell an empty list from an empty table.
            return node.Group != null && node.Body.Length == 0 && (Is(at, after, Null) || (container && after == at + 2)) ? after : Failed;
        }

        int MatchObject(Part node, int at)
        {
            int marks = seen.Length;
            for (int i = 0; i < node.Body.Length; i++) seen.Add(0);
            for (bool more = Enter(ref at, end, '}'); more; more = NextMember(ref at, end, '}')) at = MatchMember(node, at, marks);
            for (int i = 0; i < node.Body.Length && at != Failed; i++)
                if (seen.Data[marks + i] == 0 && !Lacks(node.Body[i])) at = Failed;
            seen.Length = marks;
            return at;
        }

        // A key goes to the member that has it, or else to one whose key is a field, or else to the group.
        int MatchMember(Part node, int at, int marks)
        {
            int from = at, to = SkipString(at, end), value = SkipColon(to, end), place = Failed;
            if (value == Failed) return Failed;
            Unquote(ref from, ref to);
            for (int i = 0; i < node.Body.Length; i++)
            {
                Part key = node.Body[i].Key;
                if (key.Kind == PartKind.Literal ? Is(from, to, key.Content) : place == Failed && seen.Data[marks + i] == 0) place = i;
            }
            if (place == Failed && node.Group == null) return SkipValue(value, end, 0);
            Part member = place == Failed ? node.Group.Body[0] : node.Body[place];
            int fields = place == Failed ? BeginRow() : 0;
            at = member.Key.Kind == PartKind.Literal || MatchValue(member.Key, at) != Failed ? MatchValue(member, value) : Failed;
            if (place == Failed) EndRow(fields);
            else seen.Data[marks + place] = 1;
            if (place != Failed) recognised++;
            return at;
        }

        int MatchArray(Part node, int at)
        {
            bool more = Enter(ref at, end, ']');
            more = MatchElements(node.Body, ref at, more);
            while (more && node.Group != null)
            {
                int fields = BeginRow();
                more = MatchElements(node.Group.Body, ref at, true);
                EndRow(fields);
            }
            for (; more; more = NextMember(ref at, end, ']')) at = SkipValue(at, end, 0);
            return at;
        }

        // more says, before and after, whether the array has elements left.
        bool MatchElements(Part[] elements, ref int at, bool more)
        {
            foreach (Part element in elements)
            {
                if (more)
                {
                    recognised++;
                    at = MatchValue(element, at);
                    more = NextMember(ref at, end, ']');
                }
                else if (at != Failed && !Lacks(element)) at = Failed;
            }
            return more;
        }
    }

    // JSON is written with no white space, as JavaScript's JSON.stringify does.
    sealed partial class Writer
    {
        void WriteJson(Part template) { WriteValue(template.Inner, template.Delimiter); }

        void WriteValue(Part node, byte[] delimiter)
        {
            int from = Length;
            if (node.Kind == PartKind.Literal) Add(node.Lead);
            else if (node.Kind == PartKind.Field) WriteJsonField(node, delimiter);
            else if (node.Kind == PartKind.Nested)
            {
                Write(node.Inner);
                Quote(from, delimiter);
            }
            else
            {
                // Each member is written with a comma after it, and the closing bracket takes the place of the last.
                Add(node.Kind == PartKind.Object ? '{' : '[');
                WriteMembers(node.Body, 0, node.GroupAt, false, delimiter);
                for (int n = 1; node.Group != null && n <= Occurrences(node.Group); n++)
                {
                    row = n;
                    WriteMembers(node.Group.Body, 0, node.Group.Body.Length, false, delimiter);
                }
                WriteMembers(node.Body, node.GroupAt, node.Body.Length, node.Group == null, delimiter);
                Length = Math.Max(from + 1, Length - 1);
                Add(node.Kind == PartKind.Object ? '}' : ']');
            }
        }

        // An optional member with no value is left out. Such an element is null, unless it is among the last of its array.
        void WriteMembers(Part[] members, int from, int to, bool last, byte[] delimiter)
        {
            for (int i = from; i < to; i++)
            {
                Part member = members[i];
                if (Lacks(member) && (member.Key != null || (last && LacksAll(members, i, to)))) continue;
                if (member.Key != null)
                {
                    WriteValue(member.Key, delimiter);
                    Add(':');
                }
                if (Lacks(member)) Add(Null);
                else WriteValue(member, delimiter);
                Add(',');
            }
        }

        // Text becomes a string if the template says so, or if it is no JSON value.
        void WriteJsonField(Part field, byte[] delimiter)
        {
            Value given = Get(field), value = Parsed(field);
            int from = Length;
            bool asGiven = given.Holds == Holds.Text && (value.Holds == Holds.Nothing || (field.Numeric && SkipScalar(given.Start, given.End) == given.End));
            if (field.Type == FieldType.Text || asGiven) Add(Data, given.Start, given.End);
            else if (field.Type == FieldType.Bool) Add(Booleans[value.Int != 0 ? 3 : 2]);
            else if (value.Holds != Holds.Decimal) AddWhole(field, value);
            else if (field.Type != FieldType.Float) AddShortest(Math.Abs(value.Float) < ExactLimit ? value.Int : value.Float);
            else if (!field.Position || !(Math.Abs(value.Float) < 1e6)) AddShortest(value.Float);
            else AddShortest(Value.Nearest(value.Float * Powers[field.Decimals], -1e20, 1e20) / Powers[field.Decimals]);
            bool isText = given.Holds == Holds.Text || !field.Numeric;
            if (field.Quoted || (isText && (SkipValue(from, Length, 0) != Length || IsNotFinite(from, Length) || Find(from, Length, delimiter) != Failed)))
                Quote(from, delimiter);
        }

        // Makes a string of the text from a place on. The first byte of a delimiter in it is escaped too.
        void Quote(int from, byte[] delimiter)
        {
            int end = Length;
            Add('"');
            for (int at = from; at < end;)
            {
                bool delimits = delimiter.Length > 0 && Has(at, end, delimiter);
                int c = TakeRune(ref at, end);
                if (c >= 0x80 || (c >= ' ' && c != '"' && c != '\\' && !delimits))
                {
                    AddRune(c);
                    continue;
                }
                int letter = c == '/' ? Failed : Array.IndexOf(EscapedBytes, (byte)c);
                Add('\\');
                Add(letter >= 0 ? EscapeLetters[letter] : (int)'u');
                if (letter >= 0) continue;
                AddHex(0);
                AddHex(c);
            }
            Add('"');
            Remove(from, end);
        }
    }
