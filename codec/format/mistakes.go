package format

// Mistake is a common way to write messages wrongly, as a report on a capture explains it.
type Mistake struct {
	ID, Title, Why, Fix string
	// Causes are the faults that show it.
	Causes []Cause
}

const invariantCulture = "Format and parse every number with CultureInfo.InvariantCulture."

// Mistakes lists them in the order of a report: what hides other faults comes first.
var Mistakes = []Mistake{
	{
		ID: "binary", Title: "Traffic is binary, not text", Causes: []Cause{Binary},
		Why: "The dialect describes text, so nothing in these packets was read.",
		Fix: `Check that this is the game's port. Describe the messages with "format: binary", or let "scrimwire learn" do it.`,
	},
	{
		ID: "utf-16", Title: "Text is sent as UTF-16", Causes: []Cause{LooksUTF16},
		Why: "It takes twice the bytes, and a reader of ASCII or UTF-8 sees a NUL after the first character.",
		Fix: `Send Encoding.UTF8 in place of Encoding.Unicode, or TCHAR_TO_UTF8 in Unreal. If both ends mean it, set "encoding: utf-16le" in the dialect.`,
	},
	{
		ID: "string-to-bytes", Title: "Every byte is one too low (Unreal's StringToBytes)", Causes: []Cause{LooksShifted},
		Why: "StringToBytes subtracts 1 from each character. Only BytesToString undoes that, so any other reader sees nonsense.",
		Fix: `Send the bytes of FTCHARToUTF8. If both ends mean it, set "encoding: unreal-bytes" in the dialect.`,
	},
	{
		ID: "decimal-comma", Title: "Numbers are written in the sender's culture", Causes: []Cause{Grouped, SplitNumbers},
		Why: "A reader in another culture takes the comma for a thousands separator: -1,5 becomes -15, and the player flies across the map.",
		Fix: invariantCulture,
	},
	{
		ID: "lost-minus", Title: "A minus sign was lost to ASCII", Causes: []Cause{LostMinus},
		Why: `Some cultures, such as Swedish, write the minus as U+2212, which Encoding.ASCII turns into "?". Every negative number then fails to parse.`,
		Fix: invariantCulture,
	},
	{
		ID: "not-finite", Title: "A number is NaN or infinite", Causes: []Cause{NotFinite},
		Why: "It spreads to everything that is computed from it, on the server and on every client that it reaches.",
		Fix: "Look for a division by zero, or a zero vector that is normalised. Refuse such numbers on the server.",
	},
}
