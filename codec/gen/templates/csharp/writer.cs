    // Writes one message. Its buffer holds the text of the fields, and after that the message. Each thread has one.
    sealed partial class Writer : Buffer
    {
        [ThreadStatic] static Writer own;

        // Those of the message, and then those of each occurrence of its group.
        Value[] values = new Value[8 * Table.Slots];
        Part form;
        // rows is -1 if the group occurs once, from the message's own fields.
        int row, rows, start;
        bool tooLong;

        public static Writer Begin(int form)
        {
            Writer w = own ?? (own = new Writer());
            w.form = Table.Parts[form];
            w.Length = w.row = 0;
            w.rows = -1;
            Array.Clear(w.values, 0, Table.Slots);
            return w;
        }

        public Writer WithRows() { rows = 0; return this; }

        public Writer NextRow()
        {
            row = ++rows;
            if (values.Length < (row + 1) * Table.Slots) Array.Resize(ref values, 2 * values.Length);
            Array.Clear(values, row * Table.Slots, Table.Slots);
            return this;
        }

        public void Set(int slot, Value value) { values[row * Table.Slots + slot] = value; }
        public void Set(int slot, string text) { int from = Length; AddText(text ?? ""); Set(slot, new Value { Holds = Holds.Text, Start = from, End = Length }); }
        public void Set(int slot, ReadOnlyMemory<byte> bytes) { int from = Length; Add(bytes.Span); Set(slot, new Value { Holds = Holds.Bytes, Start = from, End = Length }); }

        public int CopyTo(Span<byte> buffer)
        {
            Write(true);
            return !tooLong && new Span<byte>(Data, start, Length - start).TryCopyTo(buffer) ? Length - start : Failed;
        }

        public byte[] ToBytes() { Write(true); return new Span<byte>(Data, start, Length - start).ToArray(); }

        public string ToText()
        {
            Write(false);
            return form.Kind == PartKind.Binary ? BitConverter.ToString(Data, start, Length - start).Replace('-', ' ').ToLowerInvariant() : Text(start, Length);
        }

        void Write(bool encoded)
        {
            start = Length;
            tooLong = false;
            row = 0;
            Write(form);
            if (encoded && form.Kind == PartKind.Text) Encode(start);
            if (tooLong) Length = start;
        }

        void Write(Part template)
        {
<%- range $kind := .Formats%>
            if (template.Kind == PartKind.<%$kind%>) Write<%$kind%>(template);
<%- end%>
        }

        Value Get(Part field) { return values[(field.Repeated && rows >= 0 ? row : 0) * Table.Slots + field.Slot]; }
        int Occurrences(Part group) { return !group.First ? 0 : rows < 0 ? 1 : rows; }
        bool Lacks(Part part) { return part.Optional && part.Kind != PartKind.Object && part.Kind != PartKind.Array && Get(part).Holds == Holds.Nothing; }

        bool LacksAll(Part[] parts, int from, int to)
        {
            while (from < to && Lacks(parts[from])) from++;
            return from == to;
        }

        // A field's value, read from its text if the struct has it as that.
        Value Parsed(Part field)
        {
            Value value = Get(field);
            return value.Holds == Holds.Text ? Parse(field, value.Start, value.End) : value;
        }

        // Writes a whole number, or the text that an enum's value is sent as.
        void AddWhole(Part field, Value value)
        {
            int index = field.Enum == null ? Failed : field.Enum.IndexOf(value.Int);
            if (index >= 0) Add(field.Enum.Sent[index]);
            else AddWhole(field.Type == FieldType.Bool && value.Int != 0 ? Value.Of(1L) : value);
        }
    }
