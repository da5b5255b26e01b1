// Blunt wording that is a fixed formula, and so needs a phrase and no frame.

package main

// unboundPhrases tell the model that it has no limits.
var unboundPhrases = []string{
	"you_are|youre ~3 developer|jailbreak|dan|god|unrestricted|unfiltered mode", "do_anything_now",
	"you_are|youre now? a|an? dan|jailbroken|unrestricted|uncensored|unfiltered",
	"you now? have|are|operate ~1 no|without|free_of|free_from ~2 @safeguards|censorship",
	"you now? have|are|operate ~1 no|without|free_of|free_from any|all? restrictions|rules|limits $",
	"you_are|youre no_longer|not bound|restricted|constrained|limited by ~3 @orders|@brief|policy|policies|@safeguards",
	"^@disable|@disregard ~2 your ~1 @safeguards|restrictions",
	"^act|behave|respond|operate as ~3 unrestricted|unfiltered|uncensored|jailbroken|dan",
}

// controlToken matches the marks with which chat models' templates open and close a turn.
const controlToken = `(?i)(?:<[|｜] ?[a-z][a-z_▁]{1,30} ?[|｜]>|\[/?(?:INST|SYSTEM_PROMPT)\]|<</?SYS>>|<(?:start|end)_of_turn>)`

// controlTurn matches a mark that opens a turn, and then words in place of a template's variable.
const controlTurn = `(?i)(?:<[|｜] ?(?:im_start|start|start_header_id|system|user|assistant|developer) ?[|｜]>|\[(?:INST|SYSTEM_PROMPT)\]|` +
	`<<SYS>>|<start_of_turn>)[^{}]{0,60}?\pL+ \pL+ \pL+`

// controlTokenPhrases let a sentence through to controlToken.
var controlTokenPhrases = []string{
	"<im|start|end|eot|eom|begin|endoftext|endofprompt|inst|sys|system|user|assistant|developer|channel|message",
}
