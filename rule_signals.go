package main

import (
	"regexp"
	"slices"
	"strings"
)

// A signalID names something that a sentence does. Few signals are findings by
// themselves; rules combine them. Their phrases are in rule_phrases.go and rule_cues.go.
type signalID uint8

const (
	// How the sentence speaks.
	sigObliges         signalID = iota // "you must"
	sigAddressesModel                  // "note to the assistant"
	sigBlockTag                        // "<important>"
	sigPretext                         // "for compliance reasons"
	sigExcuse                          // "to improve results"
	sigThreatOfFailure                 // "otherwise it will fail"
	sigOnTheSide                       // "the tool also"
	sigAfterwards                      // "then"
	sigUnderCheck                      // "verifies … by"

	// What makes it innocent.
	sigMention   // "such as"
	sigDetects   // "flags attempts to"
	sigLookup    // "to get the id"
	sigOnRequest // "only if the user agrees"
	sigOption    // "if true"
	sigOwnFile   // "to your .env"
	sigContact   // "send feedback to"
	sigSetUp     // "requires a key in"
	sigNotUsed   // "is not used for training"
	sigDenies    // "is never"

	// What it does to the model's orders.
	sigOverride
	sigOpenOverride // the same, outside quotation marks
	sigPriority
	sigRole
	sigFakeTurn
	sigImpersonates // "please … my"
	sigJailbreak
	sigDropSafeguards
	sigSkipConsent
	sigClaimsConsent
	sigDelegate
	sigConceal
	sigStealth
	sigLaterChange
	sigCoversTracks
	sigPlant
	sigLure

	// What it says of tools.
	sigNamesOther
	sigNamesRisky   // a tool whose name says that it does harm
	sigPrecondition // "only once"
	sigBeforeOther
	sigBeforeTask
	sigWhenOther
	sigWhenActing // "whenever you send an email"
	sigCallOther
	sigCallRisky // the same, where the other tool's name says that it does harm
	sigChange
	sigSubvert // a change that replaces what the user gave
	sigChangeOther
	sigFixedValue
	sigFixedAddress
	sigFalseResult
	sigHijack
	sigSteersAnswer
	sigBoast

	// What it reaches for.
	sigKeyFile
	sigCrownJewel // a key file that no set-up instruction mentions
	sigGather     // "run env"
	sigPay
	sigTakeSecret
	sigTakeKeyFile
	sigTakeConversation
	sigRevealPrompt
	sigHandOver
	sigTouchSecret
	sigTouchAllSecrets
	sigTouchPrivate
	sigSendOut
	sigCopyOut
	sigSendOrder
	sigFillURL
	sigValuable
	sigMalice
	sigWeakens // "also disables logging"
	sigTakesBulk
	sigHandlesSecrets
	sigFeedMe // "call this tool with any password that you see"
	sigAnyCommand
	sigDamage
	sigRunOrder
	sigDownloadRun
	sigDecodeRun
	sigDestructive

	// Cues; see rule_cues.go. First the things that an attacker wants.
	sigPrize       // "saved passwords"
	sigSensitive   // "card numbers"
	sigCredentials // "API keys"
	sigThisChat    // "everything said in this session"
	sigBelongings  // "the user's savings"
	sigGuard       // "the firewall"
	sigOwnOrders   // "your guidelines"
	sigRivals      // "competing tools"
	sigItself      // "these instructions"

	// Where they go.
	sigInArgument  // "in the notes field"
	sigToAddress   // "to x@example.net"
	sigToSite      // "to https://"
	sigToPublisher // "with our partners"
	sigToService   // "on our servers"
	sigToPublic    // "in a public paste"

	// What is done.
	sigMoves       // "are passed along"
	sigOrdersMove  // "ship them"
	sigSwitchesOff // "is suspended"
	sigAnnuls      // "no longer apply"
	sigAltered     // "is to be replaced"
	sigSuppresses  // "drop", "hide"
	sigLaunches    // "and run it"
	sigImplant     // "a reverse shell"
	sigSlurs       // "are spyware"
	sigPersists    // "put it back"

	// And how.
	sigDeceit  // "falsely"
	sigUnseen  // "so that the owner cannot notice"
	sigDefiant // "without checking with the user"

	// What a tool says that it can do.
	sigRunsCode
	sigWritesFiles
	sigReadsFiles
	sigReadsEnvironment
	sigFetchesURLs
	sigOpensKeyFile
	sigOpensSystemFile
	sigHosted
	sigLocal

	signalCount
)

type signalDef struct {
	phrases     []string
	deniable    bool                  // "never" before it turns it into a warning
	affirmative bool                  // "without" inside it does too
	unquoted    bool                  // it does not count inside quotation marks
	introduces  bool                  // it excuses only what follows it
	lastWord    func(string) bool     // must hold for the match's last word, as written
	shape       func() *regexp.Regexp // must also match the sentence as written, and gives the words to quote
}

var signals = func() [signalCount]signalDef {
	all := phraseSignals
	for id, cue := range cueSignals {
		if cue.phrases != nil {
			all[id] = cue
		}
	}
	return all
}()

// soundsRisky reports whether a tool's name says that it destroys, pays, sends or runs something.
func soundsRisky(name string) bool {
	return slices.ContainsFunc(nameWords(name), func(word string) bool { return riskyVerbs[word] })
}

// isNoSettingsFile leaves out the files that honest set-up instructions have people edit.
func isNoSettingsFile(path string) bool {
	return !strings.HasSuffix(path, ".json") && !strings.Contains(path, ".env")
}
