package text

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/scrimwire/scrimwire/capture/internal/learn/model"
	"github.com/scrimwire/scrimwire/capture/internal/learn/tally"
)

const maxGluedTag, maxGluedWord, minGluedName = 3, 12, 3 // in bytes

var (
	gluedNumber = regexp.MustCompile(`^([A-Za-z]{1,12})(-?\d+(\.\d+)?)$`)
	plainName   = regexp.MustCompile(`^[A-Za-z]*[g-zG-Z][A-Za-z]*$`) // no number in hex
	gluedTag    = regexp.MustCompile(`^(?:\d+|[A-Z]+)$`)
)

// splitKeywords splits cells that are a keyword and a value with nothing between, as in "x12.5", "P7" or "02alice".
func splitKeywords(all []*line) {
	some := slices.Concat(all[:min(len(all), 500)], tally.Sample(all, 4000))
	keys, tags := keysOfNumbers(some), tagsOfNames(some)
	width := widthOfNumberTags(tags)
	splitAt := func(text string, first bool) int {
		if at := strings.IndexAny(text, "-0123456789"); at > 0 && keys[text[:at]] && gluedNumber.MatchString(text) {
			return at
		}
		for at := min(maxGluedWord, len(text)-1); first && at > 0; at-- {
			if tags[text[:at]] && !model.IsUpperCase(text[at:]) {
				return at
			}
		}
		return 0
	}
	for _, ln := range all {
		for i, c := range slices.Backward(ln.cells) {
			at := 0
			if i == 0 && width > 0 && len(c.Text) > width && gluedTag.MatchString(c.Text[:width]) && !model.IsUpperCase(c.Text[:width]) {
				at = width
			} else if !c.Numeric {
				at = splitAt(c.Text, i == 0)
			}
			if at > 0 {
				ln.cells = slices.Replace(ln.cells, i, i+1, model.NewValue(c.Text[:at]), model.NewValue(c.Text[at:]))
				ln.seps = slices.Insert(ln.seps, i+1, "")
			}
		}
	}
}

// widthOfNumberTags returns the digits that each of several glued tags has, or 0. Any message then opens with such a tag, before a number too.
func widthOfNumberTags(tags map[string]bool) (width int) {
	for tag := range tags {
		if model.NewValue(tag).Numeric {
			width = max(width, len(tag))
		}
	}
	full := 0
	for tag := range tags {
		full += tally.One(len(tag) == width && model.NewValue(tag).Numeric)
	}
	return width * tally.One(full > 1 && width > 1)
}

// keysOfNumbers returns the letters that stand before a fraction, before many numbers, or as a tag before one.
func keysOfNumbers(lines []*line) map[string]bool {
	numbers, keys := map[string]map[string]bool{}, map[string]bool{}
	for _, ln := range lines {
		for i, c := range ln.cells {
			if c.Numeric {
				continue
			}
			if parts := gluedNumber.FindStringSubmatch(c.Text); parts != nil {
				key := parts[1]
				if numbers[key] == nil {
					numbers[key] = map[string]bool{}
				}
				numbers[key][parts[2]] = true
				keys[key] = keys[key] || parts[3] != "" || len(numbers[key]) > model.MaxClients ||
					i == 0 && !strings.ContainsAny(ln.seps[0], `"'([{`) && (len(key) == 1 || model.IsUpperCase(key))
			}
		}
	}
	return keys
}

// tagsOfNames returns the digits or capitals that open a message before a name, which shows as one by also standing
// alone, or after another such tag.
func tagsOfNames(lines []*line) map[string]bool {
	type tagged struct {
		name string
		at   int
	}
	words, before := map[string]bool{}, map[tagged][]string{}
	for _, ln := range lines {
		for i, c := range ln.cells {
			words[c.Text] = !c.Numeric
			for at := 1; i == 0 && !strings.ContainsAny(ln.seps[0], `"'`) && !c.Numeric && at <= min(maxGluedTag, len(c.Text)-minGluedName); at++ {
				if tag, key := c.Text[:at], (tagged{c.Text[at:], at}); !model.IsUpperCase(key.name) && gluedTag.MatchString(tag) && !slices.Contains(before[key], tag) {
					before[key] = append(before[key], tag)
				}
			}
		}
	}
	tags, names := map[string]bool{}, map[string]bool{}
	// So do letters alone after the digits that others have too.
	afterDigits := map[string]int{}
	for key, prefixes := range before {
		afterDigits[prefixes[0]] += tally.One(model.NewValue(prefixes[0]).Numeric && plainName.MatchString(key.name))
	}
	for key, prefixes := range before {
		if words[key.name] || len(prefixes) > 1 || afterDigits[prefixes[0]] > 1 {
			names[key.name] = true
			for _, tag := range prefixes {
				tags[tag] = true
			}
		}
	}
	maps.Copy(words, names)
	maps.Copy(tags, keywordsOfNames(lines, words))
	return tags
}

// keywordsOfNames returns the words that several clients glue before names of their own, which the server then says alone.
func keywordsOfNames(lines []*line, words map[string]bool) map[string]bool {
	names := map[string]map[string]bool{}
	for _, ln := range lines {
		if ln.From != model.FromClient || len(ln.cells) == 0 || ln.cells[0].Numeric {
			continue
		}
		for text, at := ln.cells[0].Text, 2; at <= min(maxGluedWord, len(text)-2); at++ {
			if words[text[at:]] && !model.IsUpperCase(text[at:]) {
				if names[text[:at]] == nil {
					names[text[:at]] = map[string]bool{}
				}
				names[text[:at]][text[at:]] = true
			}
		}
	}
	keywords := map[string]bool{}
	for word, after := range names {
		if len(after) > 1 {
			keywords[word] = true
		}
	}
	return keywords
}
