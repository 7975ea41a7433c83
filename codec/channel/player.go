package channel

import "strings"

// Player is whom a client speaks for.
type Player interface {
	// Identity returns the player's name and uid, as its messages would give them now.
	Identity() (name, uid string)
}

// Fill puts a player's own values in place of {name} and {uid} in some text of a handshake, where a URL may have
// escaped the braces. With no player it returns the text as it is.
func Fill(text string, player Player, escape func(string) string) string {
	if player == nil || !strings.Contains(text, "name") && !strings.Contains(text, "uid") {
		return text
	}
	name, uid := player.Identity()
	name, uid = escape(name), escape(uid)
	return strings.NewReplacer("{name}", name, "%7Bname%7D", name, "{uid}", uid, "%7Buid%7D", uid).Replace(text)
}
