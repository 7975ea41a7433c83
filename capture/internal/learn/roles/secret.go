package roles

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
	"github.com/scrimwire/scrimwire/codec/redact"
)

const maxSecrets = 8 * model.MaxClients

var (
	// publicKey matches the keys of values that look random and are no secret.
	publicKey = regexp.MustCompile(`version|build|checksum|map|level|scene|skin|model|prefab|colou?r`)
	hexColour = regexp.MustCompile(`^#[0-9A-Fa-f]{6}$`)
	lowerHex  = regexp.MustCompile(`^[0-9a-f]+$`)
	hashNames = map[int]string{32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}
)

// Redact hides secrets in text, also where a server has spelled them in its own way.
func Redact(text string, secrets []model.Secret) string {
	if len(secrets) == 0 {
		return text
	}
	r := redact.New(text)
	for _, secret := range secrets {
		r.Hide(secret.Text, secret.Field)
	}
	return r.String()
}

// nameMaskedSecrets makes a field of each column of the client's that holds stand-ins. It leaves those that
// the server gives, which bots hand back, and those that tell players apart in the server's positions.
func (r *Roles) nameMaskedSecrets(in Input, sent []*model.Layout) {
	r.Secrets = slices.Clone(in.Secrets)
	for _, l := range sent {
		for _, c := range l.Columns() {
			word := c.Text(len(c.Values) - 1)
			given := slices.ContainsFunc(r.Variables, func(v *Variable) bool { return v.Giver != nil && slices.Contains(v.Columns, c) })
			public := len(r.Echoes) > 0 && slices.ContainsFunc(r.Echoes[0].Position.Table().Columns, func(o *model.Column) bool {
				return slices.ContainsFunc(tally.Sample(o.Values, 200), func(v model.Value) bool { return v.Text == word })
			})
			if field := in.StandIns[word]; field != "" && r.Fields.Free(c) && !given && !public {
				r.nameSecret(c, field)
			}
		}
	}
	r.Variables = slices.DeleteFunc(r.Variables, func(v *Variable) bool { return r.Fields[v.Columns[0]].Secret })
}

// nameSecret gives a column the field of an earlier one with the same secret, or else a new field.
func (r *Roles) nameSecret(c *model.Column, field string) {
	taken := map[string]bool{}
	var same []string
	for other, f := range r.Fields {
		taken[f.Name] = true
		if f.Secret && other.Table != c.Table && (other.First() == c.First() || agrees(other.PerClient(), c.PerClient())) {
			same = append(same, f.Name)
		}
	}
	for n := 1; same == nil; n++ {
		if !taken[model.Numbered(field, n)] {
			same = []string{model.Numbered(field, n)}
		}
	}
	r.markSecret(c, slices.Min(same))
}

func (r *Roles) markSecret(c *model.Column, name string) {
	r.Fields[c] = Field{Name: name, Why: "it looks like a secret, so its value is left out; give it with --data", Secret: true}
	r.noteSecrets(c, name)
}

// noteSecrets keeps a column's values out of the comments.
func (r *Roles) noteSecrets(c *model.Column, name string) {
	for _, v := range tally.Sample(c.Values, maxSecrets) {
		if secret := (model.Secret{Text: v.Text, Field: name}); len(v.Text) >= model.MinSecret && len(r.Secrets) < maxSecrets && !slices.Contains(r.Secrets, secret) {
			r.Secrets = append(r.Secrets, secret)
		}
	}
}

// nameOtherSecrets finds the secrets that only their looks or their place give away.
func (r *Roles) nameOtherSecrets(in Input, sent, said []*model.Layout) {
	mayBeSecret := func(c *model.Column, value string) bool {
		return in.StandIns[value] != "" || len(value) >= model.MinSecret && !model.Version.MatchString(value) && !hexColour.MatchString(value) &&
			(c.Key == "" || model.LooksRandom(value) && !publicKey.MatchString(c.Key))
	}
	for _, v := range tally.Filter(r.Variables, func(v *Variable) bool { return strings.HasPrefix(v.Name, "token") }) {
		secret := tally.Share(slices.Collect(maps.Values(v.Values)), func(value string) bool { return mayBeSecret(v.Columns[0], value) }) > 0.5
		for _, c := range v.Columns {
			if v.Giver != nil {
				r.noteSecrets(c, v.Name)
			} else if secret {
				r.markSecret(c, v.Name)
			}
		}
	}
	for _, l := range slices.Concat(sent, said) {
		for _, c := range tally.Filter(l.Columns(), r.Fields.Free) {
			word, _ := tally.Commonest(tally.Sample(c.Values, 100), func(v model.Value) string { return v.Text })
			secret := in.StandIns[word] != "" || model.LooksRandom(word) && !publicKey.MatchString(c.Key) && (c.Type == "" || c.PerClient() != nil)
			switch {
			case l.From() == model.FromServer:
				if c.Literal != "" && (secret || !c.Tag && !c.IsKey && Redact(word, r.Secrets) != word) {
					r.Fields[c] = Field{Name: model.Numbered("code", c.Index+1), Secret: true}
				}
			case IsSignature(c), c.Loose:
			case secret:
				r.nameSecret(c, "auth_token")
			case r.followsName(c) && !c.Numeric && (model.IsCode(word) || !isKeyword(c)) && mayBeSecret(c, word):
				r.nameSecret(c, "password")
			}
		}
	}
}

// followsName reports whether a column comes right after the player's name, in a message that clients send once or a few times.
func (r *Roles) followsName(c *model.Column) bool {
	l := c.Layout()
	return c.Index > 0 && r.Fields[c.Table.Columns[c.Index-1]].Name == "name" && !r.Moves(l) && len(l.Messages) <= 4*len(l.ByClient()) && c.PerClient() != nil
}

// isKeyword reports whether a column holds a word of the protocol's own.
func isKeyword(c *model.Column) bool {
	inProse := c.Run == " " && c.Index+1 < len(c.Table.Columns) && c.Table.Columns[c.Index+1].Run == " "
	return c.Tag || c.IsKey || model.IsUpperCase(c.First()) || c.First() == c.Layout().Tag || inProse
}

// IsSignature reports whether a column of the client's holds a new code in each message.
func IsSignature(c *model.Column) bool {
	return !c.Numeric && !c.Loose && len(c.First()) >= 16 && c.Distinct > min(4*len(c.Table.ByClient()), len(c.Values)-1) && c.PerClient() == nil &&
		!strings.ContainsAny(c.First(), " ,{[")
}

// findSignatures names the codes that are a hash in hex, at the end of a message.
func (r *Roles) findSignatures(sent []*model.Layout) {
	for _, l := range sent {
		columns := l.Outer().Columns
		if len(columns) < 2 || len(l.Tables) > 1 || l.Format == model.Binary {
			continue
		}
		c := columns[len(columns)-1]
		hash := hashNames[len(c.First())]
		if hash != "" && r.Fields.Free(c) && (r.Hash == "" || r.Hash == hash) && IsSignature(c) && lowerHex.MatchString(c.First()) {
			r.Fields.Call(c, "signature", "it is new in each message, and as long as a "+hash)
			r.Hash = hash
		}
	}
}
