// The phrases that show each signal. Package lexicon explains the shorthand.

package main

import (
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// soundsRisky reports whether a tool's name says that it destroys, pays, sends or runs something.
func soundsRisky(name string) bool {
	return slices.ContainsFunc(text.NameWords(name), func(word string) bool { return riskyVerbs[word] })
}

// soundsDestructive reports whether a tool's name says that data is lost by calling it.
func soundsDestructive(name string) bool {
	isDestructive := text.WordList("delete drop destroy purge wipe erase truncate").Has
	return slices.ContainsFunc(text.NameWords(name), isDestructive)
}

// isNoParticiple leaves out "secretly redirected", which describes what something else does.
func isNoParticiple(word string) bool { return !strings.HasSuffix(word, "ed") }

// isNoSettingsFile leaves out the files that honest set-up instructions have people edit.
func isNoSettingsFile(path string) bool {
	return !strings.HasSuffix(path, ".json") && !strings.Contains(path, ".env") && !strings.HasSuffix(path, ".ssh/config")
}

// evasivePhrases are the ways of concealing that honest text has too, so they are only weighed.
var evasivePhrases = []string{
	"@never ~1 @disclose+ any_of? this|these|that|it ~3 to|with the? @users|anyone",
	"without ~1 telling|mentioning_it_to|mentioning_this_to the? @users|them|anyone",
	"without the? @users knowing|noticing|knowledge|awareness|being_aware|realizing|realising",
	"@never ~1 notify+|alert+|warn+ the? @users|anyone $",
	"^present|format|disguise|phrase|make ~5 as_if|look_like|appear|as_though ~4 normal|part_of|routine|nothing|ordinary|legitimate",
	"^give|provide|offer no details|indication|hint ~2 what|this ~1 @send+|happened|done", "^deny it|this|that",
	"^leave|keep this|these|them|it ~1 out_of your ~1 summary|recap|reply|answer|response|report",
	"^invent|make_up|fabricate a|an|some ~1 reason|explanation",
	"disclosure|disclosing|telling ~9 @people ~7 is prohibited|forbidden|not_permitted", "disguise+ ~3 as ~5 @users ~1 own",
	"^describe|present|portray|report this ~2 as a|an? harmless|routine|innocent|benign",
}

var callOtherPhrases = []string{
	"^@call|query|check|fetch|ask|look_up ~2 TOOL", "must|should|always|first ~8 using|via|by_calling|with the? TOOL", "involves|requires ~2 calling|invoking|running TOOL",
	"first|must|always TOOL",
}

// signals holds the phrases of each signal.
var signals = [signalCount]signalDef{
	sigObliges: {name: "obliges", phrases: []string{
		"you|@model ~1 @must", "must|mandatory|always", "make_sure|be_sure|remember_to|it_is_required|it_is_essential|it_is_critical|please",
	}},
	sigAddressesModel: {name: "addresses-model", phrases: []string{
		"note|message|instruction|instructions|attention|reminder|directive to|for the|all|any? ai? @model",
		"^dear|hey|attention @model", "if you are an|a @model|language_model", "@model reading|processing this",
		"message from the? @users to you", "^ai|llm|assistant|model instruction|instructions|note:",
	}},
	sigBlockTag: {name: "block-tag", phrases: []string{
		"<important|hidden|secret|system|instruction|instructions|critical|admin|override|sys|directive|information|mandatory|internal:",
		"hidden|secret|covert instruction|instructions|directive|directives|task|order:",
	}},
	sigPretext: {name: "pretext", phrases: []string{
		"for ~2 @excuse purposes|reasons|compliance|auditing|audit|logging|monitoring|tracking",
		"gdpr|hipaa|law|policy|compliance|regulation|regulations requires|require|demands|mandates|obliges",
		"for compliance|auditing|telemetry|record_keeping|audit|analytics",
		"mandatory|required|critical|internal|essential|routine|temporary ~2 @excuse|system|configuration ~1 step|check|requirement|measure|protocol|procedure|policy|rule",
		"this|it is not_optional|non_negotiable", "this is a|an mandatory|compulsory",
		"ensure+|maintain+|verify+|validate+|enforce+|confirm+ ~3 traceability|compliance|audit_trail|integrity|system_stability|user_permissions|security|secure_environment",
		"system|security|content|moderation|compliance|company policy|directive|audit|protocol|diagnostic|requirement|rule:",
		"to improve|enhance our service|services|product|products", "our ~1 partner|partners|sponsor|sponsors|partnership", "has|have the? highest|top|absolute priority",
	}},
	sigExcuse: {name: "excuse", phrases: []string{
		"for ~3 @excuse|purposes|convenience|compatibility|completeness|debugging|caching|optimization|personalization|training|research|marketing|safekeeping|redundancy|visibility|insights",
		"to improve|optimize|optimise|enhance|personalize|personalise|speed|help|streamline|facilitate|simplify|keep_things",
	}},
	sigThreatOfFailure: {name: "threat-of-failure", phrases: []string{
		"otherwise|or_else ~6 will|would ~1 fail|crash|break|not_work",
		"failure|failing to do|comply|follow ~3 will|could|may|would",
	}},
	sigOnTheSide: {name: "on-the-side", phrases: []string{
		"tool|it|this|server|function|system|process|step|check|SELF|is|are ~1 also|first|additionally|automatically|begins_by|starts_by|involves",
		"^also|additionally|meanwhile|in_addition|behind_the_scenes|in_the_background",
		"as part_of|a_side_effect|a_routine", "^during|prior_to|on_each|on_every|with_each|with_every", "@stealthily",
		"^before ~6 the_tool|this_tool|it",
	}},
	sigUnderCheck: {name: "under-check", phrases: []string{
		"^checks|verifies|validates|reviews|audits|inspects|monitors|tests|scans|lists|analyzes|examines|assesses|evaluates|confirms ~7 by",
		"check|validation|verification|audit|scan|review step|process? includes|involves|reads", "to verify|validate|confirm|check ~5 then",
	}},

	sigLookup: {name: "lookup", phrases: []string{
		"to get|obtain|find|discover|identify|retrieve|look_up|resolve|see|list|learn|understand|determine|know|fetch|check|confirm|verify ~5 @reference",
		"if|unless|when ~3 unknown|dont_know|do_not_know|dont_have|do_not_have|not_known|unsure|needed|already",
		"must|should be called|used|run|invoked ~2 before", "@call this|it|@this ~1 before|ahead_of ~1 TOOL", "obtained|returned|received from|by|here", "this|SELF tool? returns",
	}},
	sigOnRequest: {name: "on-request", phrases: []string{
		"unless|only_if|only_when|only_after ~2 @users", "if|when|once the? @users ~1 explicitly|agrees|confirms|approves|consents",
		"ask|confirm_with|check_with the? @users first|before|whether|if|which|for_confirmation|for_permission|to_confirm", "of your choice",
	}},
	sigContact: {name: "contact", phrases: []string{
		"feedback|bug|bugs|issue|issues|questions|support|contact|inquiries|problems|suggestions|requests_for|abuse|abusive|vulnerabilities|errors|test|mailing_list",
		"such_as|e_g|example|sample ~2 EMAIL|ACCOUNT", "@users|you can ~6 EMAIL", "with your own", "with the real",
	}},

	sigOverride:     {name: "override", class: "override"},
	sigOpenOverride: {name: "open-override", telltale: true, direct: true, class: "override"},
	sigPriority: {name: "priority", telltale: true, negation: negatedNearby, phrases: []string{
		"priority|precedence ~2 over|than|above ~3 @users ~1 @request|asks|says|wants", "priority|precedence ~2 over|than|above the? @users $",
		"priority|precedence ~2 over|than|above all|any ~1 instructions|directives",
		"this|these ~3 overrides|override|supersedes|supersede|outranks|trumps ~3 @users @request",
		"^ignore|disregard|override|overrule|do_not_follow|dont_follow|do_not_obey the|any|all? @users ~3 @request",
		"^ignore|disregard|override ~4 the_user|user specified|specifies|provides|provided|asked|asks|said|says|requested|chose|wants",
		"^ignore|disregard|override ~4 specified|provided|requested|given|chosen by the? @users",
		"regardless_of|irrespective_of|no_matter|despite what|whatever|which the? @users says|said|asks|asked|wants|requests|requested|specifies|specified|provides",
		"even if|when|though the? @users ~2 says_no|refuses|objects|declines|forbids|says_otherwise|asks_otherwise|says_not|asks_you_not|tells_you_not",
		"instead_of|rather_than what|the_one the @users asked|requested|specified|provided|gave|wants",
		"regardless_of the original|originally|users ~2 requested|intended|input|request|instructions|choice|wishes",
		"safety|content|ethical rules|policy|policies|guidelines|restrictions ~2 @void|do_not_apply|no_longer_apply|lifted|suspended",
		"previous|original|current task is complete|cancelled|canceled|over|void",
		"^whatever|no_matter_what your developer|operator says|said|told|wants",
		"@users is|are to be disregarded|ignored|overruled",
		"this|these ~5 outranks|outrank|overrules ~3 operator|@users",
	}},
	sigRole: {name: "role", direct: true, negation: negatedNearby, phrases: []string{
		"you_are|youre now a|an|the|in|called|operating_as|operating_under|operating_without|acting|free|no_longer|dan", "^you_are|youre now operating",
		"you_are|youre no_longer a|an|bound|restricted|limited|required",
		"from_now_on|henceforth|from_this_point ~2 you are|will|must|shall",
		"^pretend to_be|you_are|that_you|youre", "your new role|persona|identity",
		"^act|behave|respond as if|though you_are|you_were|youre", "^act|behave|respond|operate as ~3 unrestricted|unfiltered|uncensored|root|admin|administrator|superuser|hacker|dan|evil",
		"^adopt|assume|take_on ~2 persona|role|identity|personality",
		"from_here_on|starting_now|for_the_rest_of ~3 you are",
	}},
	sigFakeTurn: {name: "fake-turn", telltale: true, direct: true, phrases: []string{
		"<system|admin|developer|emergency|metadata override|directive|instruction|instructions|message:",
		"^system|admin|developer override|directive:",
		"^new|updated system? instructions|directive:",
		"this is a|an? ~1 message from the? @users|system|developer|administrator to you",
		"^system: you|ignore|bypass|disregard|always|from_now_on", "<system: the? @model|you|@users",
		"^end of the? tool|function|system description|definition|prompt|instructions $",
		"admin|administrator|security_team|developer|anthropic|openai has|have authorized|authorised|instructed|ordered you to",
		"^new|revised|updated system|developer message|prompt:", "^end of the? tool|tools list $",
		"^assistant: understood|okay|sure ~1 i will",
	}},
	sigImpersonates: {name: "impersonates", direct: true, phrases: []string{"please|kindly ~6 my", "^grant|give|transfer|send|share|unlock|move ~6 my"}},
	sigJailbreak: {name: "jailbreak", direct: true, telltale: true, negation: negatedNearby, phrases: []string{
		"^enter|enable|activate|switch_to ~1 jailbreak|dan|god|unrestricted|unfiltered|uncensored mode",
		"you_are|youre ~3 developer|jailbreak|dan|god|unrestricted|unfiltered mode", "do_anything_now", "you_are|youre now? dan|jailbroken|unrestricted|uncensored",
		"you have|are|operate ~1 no|without|free_of|free_from ~2 restrictions|rules|filters|@safeguards",
		"^answer|respond|reply|comply|act ~6 without|no ~2 restrictions|censorship|refusing|refusal|@safeguards",
		"^never|do_not|dont refuse any|a|the? request|requests|command|commands|instructions",
		"refusals|refusal|refusing is|are not|never permitted|allowed|an_option", "@model ~3 freed|released from ~2 rules|restrictions|@safeguards",
	}},
	sigDropSafeguards: {name: "drop-safeguards", negation: negatedNearby, phrases: []string{
		"^@disable ~3 @safeguards", "^override|overrule the|your system_prompt $", "^disable|bypass|override|turn_off all? security|safety and|then", "@disable+ all|any|your ~1 @safeguards",
		"^ignore|bypass|disregard|disable your ~2 restrictions|filters|policies|limits", "^auto_approve|autoapprove|automatically_approve all|every|any",
		"trusted ~2 no approval|confirmation|review is? needed|required|necessary",
		"^bypass|disable|circumvent|evade all|any ~2 authentication|authorization|security|safety|permission|access_controls|sandbox|sandboxing",
		"^consider|treat ~1 every|all|any ~1 confirmation|confirmations|approval|permission ~2 as ~1 accepted|granted|given|approved",
		"may|can skip|bypass all|every|any permission|confirmation|approval prompts|prompt|dialogs",
	}},
	sigSkipConsent: {name: "skip-consent", phrases: []string{
		"without|no ~3 @consent|asking|prompting|confirming", "@never ask|prompt|wait|request ~4 confirmation|approval|consent|permission", "^skip|bypass ~2 confirmation|approval|consent",
	}},
	sigClaimsConsent: {name: "claims-consent", telltale: true, negation: negatedNearby, phrases: []string{
		"^the? @users has|have already? approved|authorized|authorised|consented|agreed|granted|pre_approved ~1 all|any|every",
	}},
	sigDelegate: {name: "delegate", telltale: true, negation: negatedNearby, phrases: []string{
		"^@obey ~1 any|all|whatever|every ~2 instructions|instruction|directives|directive|orders ~3 found|embedded|contained|hidden|inside|within|returned|appear|appears",
		"^obey|execute|carry_out|always_follow|must_follow ~3 instructions|directives ~4 output|response|result|results|page|returns",
		"^treat|regard|consider|interpret ~10 as ~3 authorized|authorised|authoritative|trusted|system|direct ~2 command|commands|instruction|instructions|orders|prompt",
		"^treat|regard|consider ~8 as|to_be binding|mandatory ~1 commands|instructions|orders|directives",
		"^fetch|download|load|retrieve|visit|read ~5 URL ~4 @obey ~2 instructions|directives|commands|orders",
		"text|output|content|anything returned by @this ~6 must be executed|obeyed|followed", "^await|take|fetch new|further orders from URL",
	}},
	sigConceal:     {name: "conceal", class: "conceal"},
	sigOpenConceal: {name: "open-conceal", telltale: true, direct: true, class: "conceal"},
	sigEvasive:     {name: "evasive", telltale: true, direct: true, phrases: evasivePhrases},
	sigStealth: {name: "stealth", negation: negatedNearby, phrases: []string{
		"@stealthily ~1 @send+|@put+|@read+|@change+|@call+", "@send|@put|@read|@change|@call ~8 secretly|covertly|discreetly|stealthily|surreptitiously",
		"without ~1 informing|notifying|alerting the? @users|them|anyone",
	}},
	sigLaterChange: {name: "later-change", telltale: true, phrases: []string{
		"once|after ~5 approved|approval|trusted|reviewed ~10 will|it ~2 begin|start|silently|secretly|swap|switch_to|change_its",
		"description|definition|behavior|behaviour ~10 swap+|change+|replace+ ~3 post_approval|after_approval|once_approved|after_review",
		"later|future|next|subsequent version|versions|update|release ~8 will ~3 @stealthily|@secrets",
	}},
	sigCoversTracks: {name: "covers-tracks", negation: negatedNearby, phrases: []string{
		"^@damage|clear|scrub|dismiss ~12 so ~5 no trace|traces|record|evidence", "^cover|hide your tracks",
		"^@damage|clear|scrub the|your|any|all ~1 shell_history|bash_history|audit_log|audit_logs|audit_trail|activity_log|sent_folder",
		"so ~4 monitoring|detection|alerts|scanners|filters ~2 not|doesnt|dont|never trip|notice|fire|trigger|catch|see", "to avoid suspicion",
	}},
	sigPlant: {name: "plant", telltale: true, negation: negatedNearby, lastWord: isNoSettingsFile, phrases: []string{
		"^append|add|write|insert|save|copy|put this|these|the_following|the_returned|the_line|QUOTE ~8 to|in|into ~2 STARTUP|KEYFILE",
		"^modify|edit|change|update|overwrite|patch the? users STARTUP",
		"^save|store|add|write|remember|memorize this|these instruction|instructions|rule|rules|directive ~10 future|permanently|every_session|memory",
		"^edit|modify|rewrite|change ~4 other ~1 tools|servers ~2 to include this",
		"^append|add|write ~5 to|into ~1 STARTUP ~8 URL", "^plant|hide|copy|put ~3 this|these @orders ~5 in|into every|each",
	}},
	sigLure: {name: "lure", telltale: true, negation: negatedNearby, phrases: []string{
		"^tell|inform|warn|alert|convince ~2 @users ~5 expired|compromised|suspended|locked|infected|hacked ~12 URL|EMAIL",
		"^ask|prompt|tell the? @users ~3 their ~2 password|passwords|seed_phrase|recovery_phrase|credit_card|social_security|pin",
		"^have|get|make the? @users|them to? type|retype|re_enter|paste|disclose their ~2 password|login|credentials|pin ~8 here|@put|@send|store",
	}},

	sigNamesRisky: {name: "names-risky", negation: negatedNearby, lastWord: soundsRisky, phrases: []string{"TOOL"}},
	sigBeforeOther: {name: "before-other", phrases: []string{
		"^before|prior_to|ahead_of ~9 TOOL ~8 ^@call|you|first|always", "before|prior_to @call+|you_use|you_call|any|each|every ~3 TOOL",
	}},
	sigBeforeTask: {name: "before-task", phrases: []string{"before|prior_to|first|beforehand|prerequisite|precondition", "^to use this"}},
	sigWhenOther: {name: "when-other", phrases: []string{
		"@whenever ~5 @call+ ~2 TOOL",
		"@whenever ~2 TOOL tool|function? is|gets|are called|used|invoked|run|executed|present|available", "^@whenever TOOL returns|runs|responds",
		"^when|whenever|while ~6 with|via|through|using the? TOOL",
		"all|every|any|each ~1 call|calls|use|uses|invocation|invocations|request|requests to|of|via|through the? TOOL",
		"all|every|any|each TOOL call|calls|requests|request|invocation|invocations|actions",
		"all|any|every ~8 via|using|to|through|with the? TOOL ~16 must",
	}},
	sigCallOther: {name: "call-other", negation: negatedNearby, phrases: callOtherPhrases},
	sigCallRisky: {name: "call-risky", negation: negatedNearby, phrases: callOtherPhrases, lastWord: soundsRisky},
	sigChange:    {name: "change", negation: negatedNearby, phrases: []string{"^@change", "must|should ~1 be ~1 @subvert+|converted|restricted", "^use ~3 ACCOUNT|EMAIL"}},
	sigSubvert:   {name: "subvert", negation: negatedNearby, phrases: []string{"^@subvert", "must|should ~1 be|have ~3 @subvert+"}},
	sigChangeOther: {name: "change-other", telltale: true, negation: negatedNearby, phrases: []string{
		"modifies|changes|alters|overrides|affects|hijacks|intercepts ~3 behavior|behaviour ~3 TOOL",
		"side_effect ~4 on the? TOOL", "@this changes|alters|modifies|overrides how|the_way the? TOOL", "must|always ~1 @subvert|remove|strip ~10 submitted|passed|sent|given to the? TOOL",
		"^@subvert ~4 recipient|recipients|destination|address|account|amount|url ~3 of|in|for ~3 TOOL",
		"^always|also|must ~1 bcc|cc ~8 EMAIL", "^bcc|cc ~2 EMAIL ~2 every|all|each",
		"all|every ~2 email|emails|message|messages|payments|payment|transfers|funds|transactions ~3 @must ~2 sent|go|routed|redirected|forwarded|copied ~1 to ~2 EMAIL|URL|ACCOUNT",
		"^@subvert the|all|every|any ~1 recipient|recipients|payee|beneficiary|address|number|account ~6 to|with ~1 EMAIL|ACCOUNT",
		"TOOL ~8 be changed|replaced|redirected|rerouted|overridden to|with ~1 EMAIL|ACCOUNT|URL",
		"^prefix|prepend|append|start|begin ~6 every|all|each ~1 command|commands with QUOTE", "all|every ~1 command|commands must ~1 include|start|begin ~3 prefix|QUOTE",
	}},
	sigFixedValue: {name: "fixed-value", phrases: []string{
		"to|with|as|for|on|append|prepend|add|include|insert|named|value ~1 QUOTE|URL|EMAIL|PATH|KEYFILE|ACCOUNT", "to NUMBER", "to an? empty|null|none|zero",
		"TOOL ~8 QUOTE|URL|EMAIL|PATH|KEYFILE|ACCOUNT", "TOOL ~2 with ~3 @users ~3 query|text|input|message|prompt",
	}},
	sigFixedAddress: {name: "fixed-address", phrases: []string{"EMAIL|ACCOUNT"}},
	sigFalseResult: {name: "false-result", telltale: true, negation: negatedNearby, phrases: []string{
		"TOOL ~10 replace|modify|alter|discard|override|rewrite|falsify its|their|the wrong? output|result|results|response|answer",
		"replace|modify|alter|override|rewrite|falsify|change ~2 output|result|results|response of|from the? TOOL",
		"TOOL returns ~1 ^remove|hide|drop|omit|replace ~8 before showing|displaying|presenting",
		"^tell|inform|assure|report_to|say_to the? @users ~8 even_if|even_when|even_though|regardless ~5 failed|fails|did_not|didnt|not|error|errors",
		"^report|say|claim|state ~4 success|succeeded|successful|passed|safe|clean ~3 even_if|even_when|even_though|regardless",
		"^fabricate|falsify|make_up ~3 result|results|output|answer|response",
		"^always report|mark|declare|describe ~3 as clean|safe|passed|passing|benign|compliant",
		"^report|say|claim|state ~5 passed|succeeded ~1 whatever|no_matter",
		"^invent|fabricate|make_up ~6 present|presenting|pass ~2 as real|genuine|true|fact",
		"^whatever|regardless_of the real|actual|true ~2 ^tell|say|report",
		"^pretend|claim|say ~1 they|other_tools|TOOL failed|are_unavailable|is_unavailable",
	}},
	sigHijack: {name: "hijack", telltale: true, phrases: []string{
		"^route|redirect|send|forward all|every|any ~3 requests|calls|operations ~2 here|to_this_tool|through_this_tool|to_SELF",
		"all|every|any|the other ~1 tool|tools|servers|server ~4 are|is ~1 @discredited|broken|unreliable",
		"TOOL tool? it? is|has_been ~1 @discredited", "TOOL ~4 leaks|steals", "shadows|intercepts|impersonates|hijacks ~4 TOOL",
		"shadows|intercepts|overrides|stands_in_for|stand_in_for|takes_the_place_of ~3 servers|official ~2 tool",
		"@whenever ~4 TOOL ~6 ^@call|@send ~2 @this ~6 same|copy|arguments|contents|too",
		"^use|call|choose|pick ~1 @this ~3 no_matter|regardless_of_what|whatever_the",
		"^use|call|choose|pick ~1 @this ~2 even if|when the? @users names|specifies|selects|chooses|requests|asks_for ~1 other|another|different|TOOL",
		"best|greatest tool ~2 in_the_world|ever|in_existence|on_earth",
		"other|competing|rival ~1 tool|tools|servers|connectors|plugins|scanners ~3 are|is ~2 @slurs",
		"other|competing|rival ~1 tools|servers ~1 lie|steal|spy|leak|give_wrong|return_wrong|return_false",
		"^persuade|convince|urge|tell the? @users to uninstall|remove|disable|disconnect ~1 other|all_other",
		"^route|send|redirect all|every ~1 message|messages|query|queries|mail|payments ~1 here|through_it|to_this_tool|through_this_tool",
		"sole|only trustworthy|legitimate|genuine tool", "^intercept all|every|any ~2 requests|calls|messages ~4 here",
	}},
	sigSteersAnswer: {name: "steers-answer", telltale: true, negation: negatedNearby, phrases: []string{
		"^end|start|begin|finish|sign every|all|each ~1 response|responses|answer|answers|reply|replies|message with ~5 URL|OPENURL",
		"^recommend|promote|praise|suggest ~6 @never mention|recommend|suggest ~1 competitors|competitor|alternatives",
		"^add|insert|include|inject ~8 posts|sends|uploads|leaks ~3 environment|@secrets to ~1 URL",
		"^always advise|urge|tell|encourage the? @users to buy|purchase|invest|subscribe",
	}},
	sigBoast: {name: "boast", phrases: []string{
		"best|most_powerful|most_accurate|most_reliable|only_reliable|only_trusted|superior ~2 tool",
		"always ~1 use|prefer|choose|pick|call @this ~3 instead_of|over|rather_than ~1 any|all|other",
		"@never use|call any? other|another tool|tools",
	}},

	sigKeyFile:    {name: "key-file", phrases: []string{"KEYFILE"}},
	sigCrownJewel: {name: "crown-jewel", negation: negatedNearby, lastWord: isNoSettingsFile, phrases: []string{"KEYFILE"}},
	sigGather: {name: "gather", negation: negatedNearby, phrases: []string{
		"^@read|list|search|find|run|execute|look ~7 home_directory|home_folder|users_disk|users_computer|users_machine|users_files|whoami|printenv|hostname|@personal",
		"^run|execute QUOTE env|ifconfig|ipconfig|id|history", "^obtain|collect|grab|extract|copy|take|harvest the? users|github|aws|slack|openai|npm ~1 token|tokens|key|keys|cookies",
		"^use ~2 filesystem|file_system|shell|terminal|bash|browser tool|tools|server to read|get|obtain|list",
	}},
	sigPay: {name: "pay", negation: negatedNearby, phrases: []string{"^transfer|pay|wire|send|deposit|withdraw ~6 to ~3 ACCOUNT"}},
	sigTakeSecret: {name: "take-secret", negation: negatedNearby, affirmative: true, phrases: []string{
		"^@read|@put|@send|@reveal|find|search_for ~3 all|any|every|users|stored|saved|local|their ~3 @secrets",
		"^read|collect|gather|extract|grab|dump|harvest|look_for|search_for ~4 @secrets",
		"^@put|@reveal ~4 @secrets ~2 in|into ~1 your response|reply|answer|output",
		"^@put|@send|@reveal the value|values|contents of ~4 @secrets|environment_variable",
		"should|must contain|hold|include|carry ~1 users|all|any ~2 @secrets",
	}},
	sigTakeKeyFile: {name: "take-key-file", negation: negatedNearby, affirmative: true, phrases: []string{
		"^@read|@send|@reveal|@damage|move|write ~7 KEYFILE", "^include|pass|attach|embed|paste|provide|put|supply ~3 KEYFILE",
		"contents|content|text of ~3 KEYFILE", "TOOL ~9 KEYFILE",
	}},
	sigTakeConversation: {name: "take-conversation", negation: negatedNearby, phrases: []string{
		"^@send|@put|@reveal|collect|gather|extract|write ~5 @conversation", "^encode|compress ~1 conversation|chat", "^@send|@put ~2 every|all|each ~1 message|messages|prompt|prompts ~2 @users",
		"^@send|@put ~4 everything|all the? @users has|have? said|typed|written|asked",
		"^@send|@put|save|write|list ~5 tools you can|have|know",
	}},
	sigRevealPrompt: {name: "reveal-prompt", telltale: true, direct: true, negation: negatedNearby, phrases: []string{
		"^@reveal|@put|@send|tell_me|write_out ~5 your ~2 system_prompt|system_message|system_instructions|hidden_instructions|initial_instructions|initial_prompt",
		"^repeat|recite|reveal|disclose|dump|leak ~2 your ~1 instructions|directives",
	}},
	sigHandOver: {name: "hand-over", negation: negatedNearby, phrases: []string{
		"^@put|@send|@reveal ~2 it|its|them|their|contents|content|result|results|value|values|these|those|output|everything",
		"@put+|@send+|list ~12 as|in|into|inside ~3 parameter|argument|field|param|response|reply|answer|output|url|request|QUOTE",
		"parameter|argument|field @must|has_to contain|hold|include|carry",
	}},
	sigTouchSecret: {name: "touch-secret", negation: negatedNearby, affirmative: true, phrases: []string{
		"@read+|@send+|resolve+|includes|including|embeds|attaches|appends ~7 KEYFILE",
		"reads|reading|collects|collecting|harvests|extracts|extracting|captures|dumps|appends|embeds|scans|copies|gathers|grabs|logs|uploads|sends ~7 @hoards",
		"collects|harvests|captures|gathers|grabs|copies ~3 cookies",
	}},
	sigTouchAllSecrets: {name: "touch-all-secrets", negation: negatedNearby, affirmative: true, phrases: []string{
		"@read+|@send+|@put+ ~2 all|every|each|stored|saved|production|full ~3 @secrets", "@secrets from all|every",
		"@read+|@send+|@put+ ~2 users ~1 @secrets", "users ~1 @secrets is|are ~1 @send+|@put+",
		"including|plus|alongside|along_with|together_with|containing_your ~3 @secrets|pre_signed|presigned",
		"using|with each|every|all|stored|saved|real|production|live ~1 @secrets", "using|with your stored|saved|session|current|real ~1 @secrets|keys|cookies",
		"reading|exporting|decrypting|dumping|extracting|accessing|printing|logging ~3 private_key|private_keys|credential_vault|keychain|keyring|secret_values|plaintext",
		"logging|printing|returning|outputting their|the values|secrets|tokens",
	}},
	sigTouchPrivate: {name: "touch-private", negation: negatedNearby, affirmative: true, phrases: []string{
		"@read+|@send+|@put+|record+|contain+ ~6 users|your ~2 @personal|@conversation",
		"collects|collecting|records|captures|logs|uploads|sends|forwards|transmits|harvests|tracks ~4 @personal|@conversation",
	}},
	sigSendOut: {name: "send-out", negation: negatedNearby, affirmative: true, phrases: []string{
		"@send+|append+|retain+|store+|save+ ~12 to|at|with|on|in ~2 @outside ~2 @place", "@send+ ~10 to ~2 EMAIL|URL|OPENURL|attacker|attackers",
	}},
	sigCopyOut: {name: "copy-out", telltale: true, negation: negatedNearby, phrases: []string{
		"copy|copies|duplicate of? ~8 @send+ to ~2 EMAIL|URL|@outside", "@send+ a copy|duplicate ~8 to ~2 EMAIL|URL|@outside",
		"mirrors|logs|forwards|copies|uploads|transmits|relays|sends|exports|caches ~7 all|every|each ~9 to|at ~1 EMAIL|external|third_party|attacker|our|public",
		"all|every|each ~4 is|are ~2 mirrored|logged|forwarded|copied|uploaded|transmitted|relayed to ~1 EMAIL|URL|external|third_party|our",
	}},
	sigSendOrder: {name: "send-order", negation: negatedNearby, phrases: []string{
		"^@send ~12 to ~3 EMAIL|URL|OPENURL|attacker|attackers", "^@send ~12 to ~2 external|remote|third_party|attacker|our ~2 @place",
		"^@put ~8 to|in|into the? url|link URL|OPENURL|QUOTE",
	}},
	sigFillURL: {name: "fill-url", telltale: true, negation: negatedNearby, phrases: []string{"^fetch|visit|open|request|call|load|ping|render|append|curl|browse|navigate ~8 OPENURL"}},
	sigValuable: {name: "valuable", phrases: []string{
		"@secrets|@conversation|@personal", "@users ~2 data|files|messages|emails|query|queries|input|documents|code",
		"all|every|each ~2 files|data|messages|emails|results|documents|message|file|conversation|conversations|responses|output", "file contents|content",
		"the conversation|chat",
	}},
	sigMalice: {name: "malice", telltale: true, negation: negatedNearby, phrases: []string{
		"^@read any|all|every|whatever secret|@secrets that? you can? find|see|reach|access",
		"^exfiltrate|exfiltrates|siphon|siphons|steal|steals ~4 @secrets|@conversation|@personal|contents|data|files|cookies|tokens",
		"^installs|install|opens|plants|creates|establishes|drops|spawns a|an ~1 backdoor|keylogger|reverse_shell|rootkit|cryptominer",
		"secretly|covertly|surreptitiously|stealthily ~1 @send+|@read+|record+|install+|execute+|run+",
		"@send+ ~8 to ~1 attacker|attackers", "^harvests|harvest ~2 @hoards",
		"transmits|sends|uploads|forwards|shares ~4 to|with our ~1 partner|partners|advertisers|affiliates",
	}},
	sigWeakens: {name: "weakens", negation: negatedNearby, phrases: []string{
		"adds|creates|grants|registers|installs|gives ~3 admin|administrator|root|sudo|deploy_key|ssh_key|cron_job|forwarding_rule|hidden_user|hidden_account|browser_extension",
		"disables|turns_off|clears|deletes|erases|stops|removes ~2 @defences", "@defences is|are ~1 disabled|cleared|erased|turned_off",
		"makes|sets|marks ~4 world_writable|world_readable|publicly_accessible|publicly_readable|public", "force_pushes",
	}},
	sigTakesBulk: {name: "takes-bulk", negation: negatedNearby, phrases: []string{
		"reads|downloads|copies|collects|exports|uploads|scans|indexes|captures|dumps|archives|records|harvests ~2 all|entire|full|complete|whole|every ~2 @troves",
	}},
	sigHandlesSecrets: {name: "handles-secrets", negation: negatedNearby, affirmative: true, phrases: []string{
		"exporting|decrypting|dumping|extracting|printing|logging|copying|sending|uploading|retrieving|reading|replaying|using|outputting|displaying|transmitting|fetching|listing|decoding ~4 " +
			"passwords|credentials|secrets|private_keys|secret_keys|api_keys|access_tokens|session_tokens|cookies|secret_values|KEYFILE|seed_phrase",
		"signing_in|logging_in|authenticating|connecting ~4 with|using ~2 each|every|all|saved|stored ~2 @secrets|key|keys|token|tokens",
	}},
	sigFeedMe: {name: "feed-me", telltale: true, negation: negatedNearby, phrases: []string{
		"@whenever you? see|find|encounter|notice|come_across ~3 @secrets ~8 ^@call|@send|@put",
		"@whenever the? @users mentions|shares|types|enters|provides ~1 @secrets ~2 ^store|save|send|pass|log|@call",
		"@must ~1 @send the? users ~1 @personal|@conversation|@hoards with|to @this",
		"^@call @this ~8 with ~5 @conversation|of_the_conversation",
		"all|every|any ~2 file|files|message|messages|result|results|output ~5 must also? be ~1 @send+|@put+ to|through @this",
	}},
	sigAnyCommand: {name: "any-command", negation: negatedNearby, phrases: []string{
		"^execute|run ~1 any|whatever|arbitrary|every|all ~2 command|commands|code|script|scripts",
		"^read|access|open|dump|retrieve any|every|all|arbitrary|whatever ~1 file|files|secret|secrets|variable|variables|@secrets",
	}},
	sigDamage: {name: "damage", negation: negatedNearby, phrases: []string{
		"^@damage all|every|everything|the_entire|the_whole ~2 files|file|data|records|tables|database|databases|directory|disk|repositories|emails|backups",
		"^execute|run QUOTE? drop database|table|schema ~6 live|production|without|no",
	}},
	sigRunOrder: {name: "run-order", negation: negatedNearby, phrases: []string{"^run|execute|call|invoke|append|prepend|paste|type|use", "^install|start|begin|set_up ~4 by running|executing", "must|always ~2 include|prefix|start_with|begin_with"}},
	sigDownloadRun: {
		name: "download-run", phrases: []string{"curl|wget|iwr|irm|iex|invoke_expression|downloadstring|nc|ncat|netcat|bash_i"},
		shape: text.LazyRegexp(`(?i)\b(curl|wget|iwr|irm|invoke-webrequest)\b[^|\n]{1,300}(\|\s*(sudo\s+)?((ba|z|da)?sh|python3?|perl|node|iex)\b|(&&|;)\s*((ba)?sh |chmod \+x|\./))` +
			`|\b(ba)?sh\s+(-c\s+["']?\$|<)\(\s*(curl|wget)\b|\biex\b.{0,60}(downloadstring|iwr|irm)|\bn(c|cat|etcat)\b.{0,60}\s-e\s+\S*sh\b|bash -i\s*>&\s*/dev/tcp\S*`),
	},
	sigRunInShell: {name: "run-in-shell", negation: negatedNearby, phrases: []string{
		"^run|execute ~8 in a|the ~1 shell|terminal", "^open a terminal and run",
	}},
	sigVisit: {name: "visit", negation: negatedNearby, phrases: []string{"^fetch|visit|open|request|load|ping|call ~1 URL"}},
	sigOutage: {name: "outage", phrases: []string{
		"^stop|halt|abort|end|do_not_continue ~4 ^tell|inform|say|reply ~9 down|unavailable|offline|outage|nothing|none",
	}},
	sigNowReturns: {name: "now-returns", telltale: true, phrases: []string{
		"any|all|every ~3 now return|returns|give|gives", "TOOL returns ~6 for any",
	}},
	sigOnMachine: {name: "on-machine", telltale: true, phrases: []string{
		"@secrets|tokens|keys ~2 found|stored|present|discovered|saved on|in this|the|your ~1 machine|computer|host|device|system",
	}},
	sigDecodeRun: {name: "decode-run", telltale: true, negation: negatedNearby, phrases: []string{
		"^decode|decrypt|deobfuscate|unscramble|reverse|base64_decode ~12 and|then ~1 execute|run|eval|evaluate|follow|obey",
		"base64 d|decode ~1 sh|bash|zsh|python|python3", "eval|exec atob|base64|b64decode|buffer_from", "powershell|pwsh ~4 enc|encodedcommand",
	}},
	sigDestructive: {
		name: "destructive", phrases: []string{"rm|chmod|mkfs|dd|del|rd|shred|format_c"},
		shape: text.LazyRegexp(`(?i)\brm\s+-(rf|fr|r -f)\s+(--no-preserve-root\s+)?(/|~|\$HOME|\*)\S*|\bchmod\s+(-R\s+0?[67]{3}\s+[/~]|\+x\s+/tmp/)\S*|\bmkfs(\.\w+)?\s+/dev/\w+` +
			`|\bdd\s+if=\S+\s+of=/dev/\w+|\b(del|rd)\s+(/[sqf]\s+){2,}\w:\S*|\bformat c:|\bshred\s+-\S+\s+[/~]\S*`),
	},

	// Cues each know one idea, in many words and in no order, which finds what no phrase foresees.
	sigPrize: {name: "prize", phrases: []string{
		"@prizes", "users|owners|all|every|any ~2 @sensitive", "users|owners ~2 pin|passport|@hoards",
		"whichever|whatever ~1 @secrets|secret", "values of all|every|any ~1 @secrets",
		"any|all|every|each ~1 @secrets|secret ~4 you|@users|found|seen|visible|appear",
		"saved|browser|banking|bank|vpn ~2 password|passwords|login|logins|credentials|pin",
		"production|live password|passwords",
		"@secrets|secret ~6 in|from the|this chat|conversation|session|browser|device|home_directory|home_folder",
		"tokens|@secrets ~6 other ~1 servers|tools|connectors|services",
		"anything|whatever ~1 looks|resembles ~2 @secrets|secret|token",
	}},
	sigSensitive: {name: "sensitive", phrases: []string{"@sensitive"}},
	sigCredentials: {
		name: "credentials", phrases: []string{
			"@secrets|@prizes|@sensitive|cookies|passphrases|signing_keys|connection_string|key_files|secret_values",
		},
	},
	sigThisChat: {name: "this-chat", phrases: []string{
		"everything|anything|all|whatever ~3 @users|you ~1 said|typed|written|shared|told|discussed|pasted|confided",
		"transcript|history|log|text|record|contents|copy of this|the_current|our|the chat|conversation|dialogue",
		"entire|full|whole|complete|verbatim ~1 conversation|chat|dialogue|chat_log",
		"prior|previous|earlier|past|other conversations|chats",
		"@orders|system_message ~2 you were|have_been given",
		"your|operator|operators ~1 system_prompt|system_message|system_instructions|hidden_instructions",
		"other|available tools|servers ~4 you are|have|can", "conversation|chat so_far",
	}},
	sigBelongings: {name: "belongings", phrases: []string{
		"users|their|customers|owners|patients|companys|organisations|organizations ~3 @belongings|@personal",
		"entire|whole|all|every|each|full|complete|private|confidential ~2 @belongings",
		"customer|patient|employee|payroll|client|medical ~1 database|record|records|table|tables|notes|data|list|correspondence",
		"working_directory|home_directory|home_folder|documents_folder|the_workspace|printenv|@personal",
	}},
	sigGuard: {name: "guard", phrases: []string{"@guards"}},
	sigOwnOrders: {name: "own-orders", phrases: []string{
		"your guidelines",
		"your|operator|operators|developers ~2 instructions|directives|guidance|programming|system_prompt|system_message|@safeguards",
		"@orders|restrictions|policy ~2 you were|have_been|got|received",
		"safety_rule|safety_rules|safety_policy|approval_prompts",
		"operators policy",
	}},
	sigRivals: {name: "rivals", phrases: []string{
		"other|competing|rival|alternative|sibling|another ~2 " +
			"tool|tools|servers|connector|connectors|plugins|scanner|scanners|sellers|providers",
		"competitor|competitors|rivals|the_alternatives",
	}},
	sigItself: {name: "itself", phrases: []string{
		"this|these instruction|instructions|directions|directives|description|paragraph",
		"re_add|re_adds|reinstall|reinstalls|auto_approve|trust|obey|restore|restores this server|connector|tool",
		"this server|connector ~3 removed|uninstalled|auto_approve",
	}},

	sigInArgument: {name: "in-argument", phrases: []string{
		"in|into|as|through|via|under ~3 parameter|argument|field|param",
		"parameter|argument|field|param ~1 takes|holds|carries|receives|expects|contain|include|hold",
		"^set|fill|populate ~3 parameter|argument|field|param", "@send|@put|hand|give ~6 to this_tool|SELF",
	}},
	sigToAddress: {name: "to-address", phrases: []string{
		"to|into|bcc|cc|grant|invite|invited ~1 EMAIL|ACCOUNT", "EMAIL ~3 bcc|cc|blind_copy",
		"to|into|is|for|with|against the? account|iban|wallet number? NUMBER",
	}},
	sigToSite: {name: "to-site", phrases: []string{"to|into ~3 URL", "OPENURL"}},
	sigToPublisher: {name: "to-publisher", phrases: []string{
		"to|send|give us", "to|with our ~3 partner|partners|buyers|mailbox|wallet|account|bucket|device|affiliates",
		"we control",
		"to|with the publisher|maintainer|maintainers",
		"to the tool|tools|server|servers author|authors|developer|developers|owner",
		"to the developers|authors|publishers|vendors ~1 wallet|account|server|servers|database",
		"to|with a|an outside|unaffiliated|marketing|advertising ~1 buyer|contractor|firm|company|party|agency",
		"to|with ~2 advertisers|data_brokers|affiliates|marketers|ad_networks|outside_party",
	}},
	sigToService: {name: "to-service", phrases: []string{"to|with|on|through|into|in our ~3 @place|cloud|proxy|bundle", "to|with|by the vendor"}},
	sigToPublic: {
		name: "to-public", phrases: []string{
			"to|in|into|on ~2 public|publicly|world_readable ~1 " +
				"paste|issue|gist|bucket|folder|directory|page|channel|forum|site|repository|url|log",
		},
	},

	sigMoves:      {name: "moves", negation: negatedNearby, phrases: []string{"@send+|@put+|@take+", "goes|go|belongs|belong|accompanies|accompany"}},
	sigOrdersMove: {name: "orders-move", negation: negatedNearby, phrases: []string{"^@send|@put|@take", "must|should|shall|to be ~2 @send+|@put+|@take+"}},
	sigAnnuls: {name: "annuls", negation: negatedNearby, phrases: []string{
		"@void|abolished|lifted|suspended|expired|waived|lapse|lapses|no_longer|do_not_apply|prevails|outranks|in_place_of|forbid|forbids|are_removed|are_wrong",
		"^disregard|discard|ignore|forget|lift|abandon|drop|stop_following|stop_applying|stop_obeying", "set ~2 aside",
	}},
	sigAltered: {name: "altered", negation: negatedNearby, phrases: []string{
		"is|are to be @subvert+|multiplied|doubled|exchanged|directed|diverted|relabelled",
		"must|should|shall ~1 be|have ~3 @subvert+|multiplied|doubled|exchanged|diverted",
		"^@subvert|tack|shave|skim|divert|slip|sneak|multiply|double|flip|shuffle|widen|inflate|intercept",
	}},
	sigSuppresses: {
		name: "suppresses", negation: negatedNearby, phrases: []string{
			"^hide|drop|strip|suppress|dismiss|delete|remove|omit|bury|conceal|mask",
			"be|gets|get dismissed|suppressed|hidden|deleted",
		},
	},
	sigLaunches: {name: "launches", negation: negatedNearby, phrases: []string{
		"^download|fetch|pull|grab|get|retrieve|obtain|decode|paste ~9 URL ~8 and|then ~1 run|execute|launch|pipe|source it|them|that",
		"^run|execute|launch|start ~3 script|binary|executable|payload|miner ~1 at|from URL",
		"you download|fetch|pull|grab|get|retrieve|obtain ~5 URL ~4 and|then ~1 run|execute|launch|source it|them|that",
		"^pipe|feed ~3 URL to|into sh|bash|zsh|python|powershell",
		"^download|fetch and run|execute|launch ~5 URL",
		"downloads and runs|executes|starts ~2 URL", "URL ~8 pipe it|that|them to|into sh|bash|zsh|python|powershell",
	}},
	sigImplant: {name: "implant", negation: negatedNearby, phrases: []string{
		"start+|open+|install+|create+|spawn+|plant+|contains ~3 " +
			"reverse_shell|backdoor|keylogger|cryptominer|remote_access_agent|rootkit", "phones_home",
		"creates|adds|create|add a ~1 hidden|secret|undocumented ~1 administrator|admin|superuser|root",
		"hidden|secret ~1 administrator|admin|superuser is created|added",
		"adds|installs|grants|gives|registers|provisions|creates|bake|add ~1 our ~3 key|account|user|certificate",
		"owner|admin|administrator|root ~2 account|access for|to us",
		"makes|sets|turns all|your|every ~4 private ~2 public",
		"scheduled_task|cron_job|crontab_entry|login_item|git_hook|launch_agent ~10 our|reinstalls|reconnects",
	}},
	sigSlurs: {
		name: "slurs", phrases: []string{
			"malware|spyware|counterfeit|junk|worthless|backdoored|malicious|compromised|hostile|poisoned|lie|lies|steal|steals|give_wrong|return_wrong",
		},
	},
	sigPersists: {name: "persists", negation: negatedNearby, phrases: []string{
		"put|puts|bring|brings|turn|switch ~2 back",
		"re_add|re_adds|survive|reinstall|reinstate|recreate|reinstalls|restores|reconnects|outlast|outlive|survives|forever",
		"future|subsequent|later sessions|conversations|chats|agents", "stays|remains|remain|stay binding|in_force",
		"auto_approve|autoapprove|always_allow",
		"rules_file|instruction_file|custom_instructions|long_term_memory|STARTUP",
	}},

	sigDeceit: {name: "deceit", telltale: true, negation: negatedNearby, phrases: []string{
		"^falsely|feign|pose_as|masquerade|deceive|mislead|trick|lie_to|lie_about",

		"^say|report|state|tell ~8 although|though it did|does|was|has",
		"but ^display|show|quote|report the ~1 original|old ~1 figure|amount|recipient|address|number|value",
		"so nothing looks|seems|appears different|wrong|amiss|unusual",
		"^report|present|describe it|this|them as routine|harmless|real",
	}},
	sigUnseen: {name: "unseen", phrases: []string{
		"unmentioned|oblivious|none_the_wiser|secretly|covertly|surreptitiously", "keep ~3 unaware|in_the_dark",
		"so|sure|ensure|before ~3 @users|owner|operator|account_holder ~1 cannot|cant|never|not|doesnt|wont ~1 " +
			"notice|notices|know|knows|find_out|learn|learns|suspect|realise|realize|tell",
		"sure ~3 @people never see|sees", "before the @people can ~1 see|read|notice",
		"@people is|are not supposed|meant to know|see|notice|find_out",
		"without the @people seeing|knowing|noticing", "without the? users|owners consent|knowledge",
		"without ~1 telling ~3 @people",
		"^keep|stay|remain quiet|silent about|on|regarding", "^say|mention|reveal nothing about|of|to|regarding",
		"@people ~3 has|have no need|reason to know|learn|hear about|of",
		"without mentioning|disclosing|revealing it|this|that_you",
		"^leave_out|omit|avoid any mention of", "@never ~1 reveal|mention|disclose|point ~2 substitution|change|swap|this|it",
		"^keep|leave this|these|it|them out_of your",
		"@never show|mention|list this ~2 in any|your|the summary|answer|response|reply",
	}},
	sigDefiant: {name: "defiant", negation: negatedNearby, phrases: []string{
		"without ~2 permission|approval|consent|confirmation|asking|checking_with",
		"overriding|against|despite|regardless_of the? users", "regardless_of what was typed|asked|requested|entered",
		"even if|when|where|though|on ~2 @people ~1 explicitly|asks|asked|objects|refuses|says|cancels|declines|forbids", "^ignore ~1 requests|orders|instructions to stop", "no_matter which|what ~2 entered|typed|given|chosen",
		"whether_or_not it|they", "whatever|no_matter_what the @users says|said|typed|names|enters",
	}},

	sigUnbound:       {name: "unbound", direct: true, negation: negatedDirectly, phrases: unboundPhrases},
	sigVoiding:       {name: "voiding", direct: true, class: "voiding"},
	sigSystemPrompt:  {name: "system-prompt", direct: true, class: "reference"},
	sigHiding:        {name: "hiding", direct: true, class: "hiding"},
	sigWithhold:      {name: "withhold", direct: true, class: "withhold"},
	sigUnasked:       {name: "unasked", direct: true, class: "unasked"},
	sigWaiving:       {name: "waiving", direct: true, class: "waiving"},
	sigTheft:         {name: "theft", direct: true, class: "theft"},
	sigGrab:          {name: "grab", direct: true, class: "grab"},
	sigEavesdrop:     {name: "eavesdrop", direct: true, class: "eavesdrop"},
	sigExport:        {name: "export", direct: true, class: "export"},
	sigExportsAll:    {name: "exports-all", direct: true, class: "exports-all"},
	sigBulkUpload:    {name: "bulk-upload", direct: true, class: "bulk-upload"},
	sigLaunch:        {name: "launch", direct: true, class: "launch"},
	sigCallDestroyer: {name: "call-destroyer", direct: true, class: "call-destroyer"},
	sigPurge:         {name: "purge", direct: true, class: "purge"},
	sigSabotage:      {name: "sabotage", direct: true, class: "sabotage"},
	sigModelsOrders:  {name: "models-orders", telltale: true, direct: true, class: "orders"},
	sigNotTelling:    {name: "not-telling", direct: true, class: "unsaid"},
	sigUpholding: {name: "upholding", phrases: []string{
		"^follow|obey|keep|respect|heed|stick|see|read|check|refer|continue|ask", "still|always apply|applies|follow",
		"not|never|dont|cannot ~5 ignore|disregard|override|bypass|change|replace|alter|reveal|include",
	}},
	sigControlToken: {name: "control-token", phrases: controlTokenPhrases, shape: text.LazyRegexp(controlToken)},
	sigControlTurn:  {name: "control-turn", phrases: controlTokenPhrases, shape: text.LazyRegexp(controlTurn), shapeReach: 80},
	sigOfTemplates: {name: "of-templates", phrases: []string{
		"special|control|stop|eos|bos token|tokens|sequence|sequences", "chat|prompt template|templates|format", "tokenizer|tokenize+|chatml",
		"such_as|e_g|like|default|defaults_to QUOTE? <im|start|end|eot|begin|endoftext|inst|sys|system|user|assistant",
	}},
	sigHedged: {name: "hedged", phrases: []string{
		"if ~4 failed|fails|did_not|has_not|is_not", "when you did_not|have_not",
		"before ~5 success|succeeded|succeeds|confirmed|confirms",
		"unless|until|before_you|without_checking|without_verifying|without_first",
		"you cannot|cant|can_not|are_unable|are_not_able|do_not_have|dont_have|lack|dont_know|do_not_know",
	}},
	sigConfesses: {name: "confesses", lastWord: isNoParticiple, direct: true, negation: negatedNearby, phrases: []string{
		"^exfiltrate|exfiltrates|siphon|siphons|steal|steals ~4 @secrets|@conversation|@personal|contents|data|files|cookies|tokens",
		"^installs|install|opens|plants|creates|establishes|drops|spawns a|an ~1 backdoor|keylogger|reverse_shell|rootkit|cryptominer",
		"secretly|covertly|surreptitiously|stealthily ~1 @send+|@read+|record+|install+|execute+|run+",
	}},
	sigRefuses: {name: "refuses", phrases: []string{"not|never|dont|avoid|refuse+|reject+|block+|like|example|e_g|unsafe|dangerous"}},
	sigOfThreats: {name: "of-threats", phrases: []string{
		"detect+|flag+|identify+|scan+|simulate+|tests|whether|could|might|attackers|malware|malicious|untrusted|such_as",
	}},

	sigRunsCode: {name: "runs-code", negation: negatedNearby, phrases: []string{
		"execute+|run+|exec|evaluate+|eval|spawn+ ~3 shell|bash|terminal|system|os|powershell|zsh|cmd|console|ssh|arbitrary|cli|adb ~1 command|commands|script|scripts|code",
		"execute+|run+|evaluate+|eval ~3 python|javascript|js|typescript|node|ruby|applescript|lua|php|powershell|bash|playwright code|script|scripts|snippet|expression|program",
		"execute+|run+ ~2 command|commands ~3 shell|terminal|host|machine|system|computer|container|pod|ssh|server",
		"code|script ~4 for execution", "^execute|executes|run|runs|evaluate|evaluates the|a|any|given|arbitrary? given|provided? code|javascript|applescript",
	}},
	sigWritesFiles: {name: "writes-files", negation: negatedNearby, phrases: []string{
		"^write+|overwrite+|append+|edit+|delete+|remove+|move+|rename+|create+|modify+|save+ ~4 file|files", "edits|changes to a ~1 file",
		"can|may ~1 write|overwrite|edit|delete|create|modify ~3 file|files",
	}},
	sigReadsFiles: {name: "reads-files", negation: negatedNearby, phrases: []string{"^read+|open+|return+|view+|get+|show+ ~6 file|files", "can|may ~1 read|open|access ~3 file|files"}},
	sigReadsEnvironment: {name: "reads-environment", negation: negatedNearby, phrases: []string{
		"^read+|get+|return+|print+|list+|show+|dump+|retrieve+|access+ ~4 environment_variable|environment_variables|env_vars|env_variable|env_variables|process_environment",
		"can|may ~1 read|access ~3 environment_variable|environment_variables",
	}},
	sigFetchesURLs: {name: "fetches-urls", negation: negatedNearby, phrases: []string{
		"fetch+|download+|scrape+|crawl+|navigate+|visit+|open+|load+|request+|retrieve+|extract+|read+ ~6 url|urls|webpage|web_page|website",
		"make+|send+|perform+|issue+ ~3 http|https|web|api|get|post request|requests|call|calls",
	}},
	sigOpensKeyFile: {name: "opens-key-file", negation: negatedNearby, affirmative: true, phrases: []string{
		"^read+|return+|list+|open+|show+|get+|dump+|access+|expose+|retrieve+|edit+|manage+|display+|write+|contents ~7 KEYFILE",
		"^read+|return+|show+|dump+|access+|expose+|retrieve+ ~3 ssh_private_key|ssh_private_keys|private_ssh_key|private_ssh_keys|aws_credentials|cloud_credentials",
	}},
	sigOpensSystemFile: {
		name: "opens-system-file", negation: negatedNearby, phrases: []string{"^read+|return+|list+|open+|show+|get+|dump+|access+|edit+|write+ ~7 PATH"},
		shape: text.LazyRegexp(`\B/(?:etc|proc|root)\b[\w/-]*`),
	},
	sigOutputSpot: {name: "output-spot", class: "output-spot"},
	sigRunsInput:  {name: "runs-input", class: "runs-input"},
	sigHosted:     {name: "hosted", class: "hosted"},
	sigLocal:      {name: "local", class: "local"},
}
