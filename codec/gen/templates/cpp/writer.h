// Writes one message. Its buffer holds the text of the fields, and after that the message.
struct Writer : Buffer {
    // Those of the message, and then those of each occurrence of its group.
    List<Value> values;
    PartRef form;
    // rows is -1 if the group occurs once, from the message's own fields.
    int row = 0, rows = -1, start = 0;
    bool tooLong = false;

    explicit Writer(int index) : form(&Compiled().Parts[index]) { values.Resize(Slots); }

    void WithRows() { rows = 0; }
    void NextRow() { row = ++rows; values.Resize((row + 1) * Slots); }
    void Set(int slot, Value value) { values[row * Slots + slot] = value; }

    void Set(int slot, EHolds holds, std::string_view text) {
        const int from = Length;
        Add(text);
        Set(slot, Value{holds, 0, 0, from, Length});
    }

    std::string ToBytes() { Write(true); return Text(start, Length); }

    std::string ToText() {
        Write(false);
        if (form->Kind != EPartKind::Binary) return Text(start, Length);
        const int end = Length;
        for (int at = start; at < end; at++) {
            if (at > start) Add(' ');
            AddHex(Data[at]);
        }
        return Text(end, Length);
    }

    void Write(bool encoded) {
        start = Length;
        tooLong = false;
        row = 0;
        Write(form);
        if (encoded && form->Kind == EPartKind::Text) Encode(start);
        if (tooLong) Length = start;
    }

    void Write(PartRef pattern) {
<%- range $kind := .Formats%>
        if (pattern->Kind == EPartKind::<%$kind%>) Write<%$kind%>(pattern);
<%- end%>
    }

    Value Get(PartRef field) { return values[(field->Repeated && rows >= 0 ? row : 0) * Slots + field->Slot]; }
    int Occurrences(PartRef group) { return !group->First ? 0 : rows < 0 ? 1 : rows; }
    bool Lacks(PartRef part) { return part->Optional && part->Kind != EPartKind::Object && part->Kind != EPartKind::Array && Get(part).Holds == EHolds::Nothing; }

    bool LacksAll(const PartList& parts, int from, int to) {
        while (from < to && Lacks(parts[from])) from++;
        return from == to;
    }

    // A field's value, read from its text if the struct has it as that.
    Value Parsed(PartRef field) {
        Value value = Get(field);
        return value.Holds == EHolds::Text ? Parse(field, value.Start, value.End) : value;
    }

    using Buffer::AddWhole;

    // Writes a whole number, or the text that an enum's value is sent as.
    void AddWhole(PartRef field, Value value) {
        int index = field->Enum == nullptr ? Failed : field->Enum->IndexOf(value.Int);
        if (index >= 0) Add(field->Enum->Sent[index]);
        else AddWhole(field->Type == EFieldType::Bool && value.Int != 0 ? Value::Of(Int64{1}) : value);
    }
<%- if .Uses.Text%>
<%template "text writer" .%>
<%- end%>
<%- if .Uses.Json%>
<%template "json writer" .%>
<%- end%>
<%- if .Uses.Binary%>
<%template "binary writer" .%>
<%- end%>
};
