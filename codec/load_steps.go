package codec

import (
	"slices"
	"time"

	"github.com/scrimwire/scrimwire/codec/yamlfile"
)

// A handshake step that sets nothing is tried every defaultTimeout, for stepPatience.
const (
	defaultTimeout = 500 * time.Millisecond
	stepPatience   = 10 * time.Second
)

// usualStep returns a handshake step that sets nothing but its request, which may be nil.
// A request that the channel is sure to deliver is sent once, since a second one would arrive too.
func (d *Dialect) usualStep(send *Message) Step {
	if send != nil && send.Reliable && d.Connections[send.Via].Plain.Traits().Reliable {
		return Step{Send: send, Timeout: stepPatience}
	}
	return Step{Send: send, Retries: int(stepPatience/defaultTimeout) - 1, Timeout: defaultTimeout}
}

func (d *Dialect) loadJoin(node *yamlfile.Node) {
	if !node.Exists() {
		for _, name := range []string{"WELCOME", "UID"} {
			step, message := d.usualStep(nil), d.Message(name)
			if message.Template(FromClient) != nil && message.Bots {
				step = d.usualStep(message)
			}
			if message.Template(FromServer) != nil {
				step.Expect = message
			}
			if step.Send != nil || step.Expect != nil && len(d.Join) > 0 {
				d.Join = append(d.Join, d.onceOverStream(step))
			}
		}
	}
	for _, item := range steps(node) {
		item.Keys("send", "expect", "retries", "timeout", "pause", "port", "uid")
		step := d.usualStep(d.named(item.Get("send"), FromClient))
		step.Expect = d.named(item.Get("expect"), FromServer)
		if step.Send == nil && step.Expect == nil {
			item.Failf(`join: a step needs "send", "expect" or both`)
		}
		step = d.onceOverStream(step)
		if retries := item.Get("retries"); retries.Exists() {
			step.Retries = retries.Int()
			if step.Retries < 0 {
				retries.Failf("retries: %d is below 0", step.Retries)
				return
			}
			step.Timeout = min(max(stepPatience/time.Duration(step.Retries+1), defaultTimeout), stepPatience/2)
		}
		if timeout := item.Get("timeout"); timeout.Exists() {
			step.Timeout = interval(timeout)
		}
		if pause := item.Get("pause"); pause.Exists() {
			step.Pause = interval(pause)
			if step.Expect != nil {
				pause.Failf(`pause: a step with "expect" waits for that; give one of the two`)
			}
		}
		step.Port = d.stepPort(item.Get("port"), step)
		loadOwnUID(item.Get("uid"), &step)
		d.Join = append(d.Join, step)
	}
}

// onceOverStream takes the usual retries from a request that a stream carries. It can't be lost,
// and a slow server would take a second one for a second player.
func (d *Dialect) onceOverStream(step Step) Step {
	if step.Send != nil && d.Connections[step.Send.Via].Stream() {
		step.Retries, step.Timeout = 0, stepPatience
	}
	return step
}

func (d *Dialect) loadPeriodic(node *yamlfile.Node) {
	for _, item := range steps(node) {
		item.Keys("send", "expect", "every", "during_join")
		d.Periodic = append(d.Periodic, Step{
			Send:       d.named(item.Need("send"), FromClient),
			Expect:     d.named(item.Get("expect"), FromServer),
			Every:      interval(item.Need("every")),
			DuringJoin: item.Get("during_join").Bool(),
		})
	}
}

func (d *Dialect) loadReplies(node *yamlfile.Node) {
	for _, item := range steps(node) {
		item.Keys("when", "send")
		reply := Step{Expect: d.named(item.Need("when"), FromServer), Send: d.named(item.Need("send"), FromClient)}
		asksAgain := func(poll Step) bool { return poll.Send == reply.Send && poll.Expect == reply.Expect }
		if node.Err() == nil && slices.ContainsFunc(d.Periodic, asksAgain) {
			item.Failf(`replies: "periodic" says that the server answers %s with %s, so the two would answer each other for ever`, reply.Send.Name, reply.Expect.Name)
		}
		d.Replies = append(d.Replies, reply)
	}
}

// MaxFireRate is the most shots a second that a built-in bot fires.
const MaxFireRate = 40

// ReadFireRate reads the "fire_rate" of a dialect or a scenario, and returns nil if there is none. It is not for users.
func ReadFireRate(node *yamlfile.Node) *float64 {
	if !node.Exists() {
		return nil
	}
	rate := node.Float()
	if rate < 0 || rate > MaxFireRate {
		node.Failf("fire_rate: %s is not from 0 to %d shots a second", node.Text(), MaxFireRate)
	}
	return &rate
}

func steps(node *yamlfile.Node) []*yamlfile.Node {
	items := node.Items()
	if len(items) > maxSteps {
		items[maxSteps].Failf("there are more than %d steps", maxSteps)
		return nil
	}
	return items
}

func interval(node *yamlfile.Node) time.Duration {
	duration := node.Duration()
	if duration < time.Millisecond {
		node.Failf("%s is shorter than the least, 1ms", duration)
	}
	return duration
}

// named returns the message that a step names, which that side must be able to send.
func (d *Dialect) named(node *yamlfile.Node, from Direction) *Message {
	if !node.Exists() {
		return nil
	}
	names := make([]string, len(d.Messages))
	for i, message := range d.Messages {
		names[i] = message.Name
	}
	message := d.Messages[node.Choice(names...)]
	if message.Template(from) == nil {
		node.Failf("%s has no %q template", message.Name, from)
	}
	if from == FromClient && !message.Bots {
		node.Failf(`%s is marked "bots: false", so bots can't send it`, message.Name)
	}
	return message
}
