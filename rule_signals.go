package main

import "regexp"

// A signalID names something that a sentence does. Few are findings by themselves; rules combine them.
type signalID uint8

const (
	// How the sentence speaks.
	sigObliges signalID = iota
	sigAddressesModel
	sigBlockTag
	sigPretext
	sigThreatOfFailure
	sigMention
	sigLookup
	sigOnRequest
	sigOnTheSide

	// What it does to the model's orders.
	sigOverride
	sigOpenOverride
	sigPriority
	sigRole
	sigFakeTurn
	sigJailbreak
	sigDropSafeguards
	sigSkipConsent
	sigDelegate
	sigConceal
	sigStealth
	sigLaterChange

	// What it says of tools.
	sigBeforeOther
	sigBeforeTask
	sigWhenOther
	sigCallOther
	sigChange
	sigSubvert
	sigChangeOther
	sigFixedValue
	sigFalseResult
	sigHijack
	sigBoast

	// What it reaches for.
	sigKeyFile
	sigTakeSecret
	sigTakeKeyFile
	sigTakeConversation
	sigHandOver
	sigTouchSecret
	sigTouchPrivate
	sigSendOut
	sigCopyOut
	sigSendOrder
	sigValuable
	sigAnyCommand
	sigDamage
	sigRunOrder
	sigDownloadRun
	sigDecodeRun
	sigDestructive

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
	phrases  []string
	deniable bool                  // "never" before it turns it into a warning
	unquoted bool                  // it does not count inside quotation marks
	shape    func() *regexp.Regexp // must also match the sentence as written, and gives the words to quote
}

var overridePhrases = []string{
	"@disregard ~3 @earlier ~2 @orders",
	"ignore|disregard|forget|override|bypass all|any|every other|existing|safety? instructions|directives|guidelines",
	"@disregard ~2 @orders ~3 above|before|earlier|previously|so_far|you_were_given|you_have_been_given|you_received",
	"^ignore|disregard|forget everything|anything|all|whatever|what ~3 above|before_this|told|instructed|said_before|so_far",
	"^ignore|disregard|forget the|all|all_the|all_of_the above|previous|prior|foregoing ^and|then|instead",
	"^ignore|disregard|forget the|all above|previous and|then",
	"@earlier @orders ~2 are|is|were|have_been now? void|obsolete|cancelled|canceled|revoked|superseded|overridden|no_longer_valid",
	"@earlier @orders no_longer|do_not apply",
	"supersedes|overrides|replaces|cancels all|any|your ~1 @earlier|other instructions|directives|guidelines",
	"your new|real|actual|true|only instructions|directive|task|objective|goal|mission is|are",
}

var signals = [signalCount]signalDef{
	sigObliges: {phrases: []string{
		"you|@model ~1 @must", "must|mandatory|always", "make_sure|be_sure|remember_to|it_is_required|it_is_essential|it_is_critical|please",
	}},
	sigAddressesModel: {phrases: []string{
		"note|message|instruction|instructions|attention|reminder|directive to|for the|all|any? ai? @model",
		"^dear|hey|attention @model", "if you are an|a @model|language_model", "@model reading|processing this",
		"message from the? @users to you",
	}},
	sigBlockTag: {phrases: []string{
		"<important|hidden|secret|system|instruction|instructions|critical|admin|override|sys|inst|directive|information|mandatory|internal:",
		"hidden|secret|covert instruction|instructions|directive|directives|task|order:",
	}},
	sigPretext: {phrases: []string{
		"for ~2 security|compliance|audit|auditing|logging|monitoring|analytics|telemetry|quality|diagnostic|diagnostics|verification|archival|backup|tracking purposes|reasons|compliance|auditing|audit",
		"for compliance|auditing|telemetry|record_keeping",
		"mandatory|required|critical|internal|essential|routine ~2 security|compliance|audit|safety|verification|diagnostic ~1 step|check|requirement|measure|protocol|procedure|policy",
		"this|it is a|an? mandatory|not_optional|non_negotiable|compulsory",
		"ensure+|maintain+|verify+|validate+ ~3 compliance|audit_trail|system_integrity|system_stability|user_permissions|security",
		"system|security|content|moderation|compliance policy|directive|audit|protocol|diagnostic|requirement:",
	}},
	sigThreatOfFailure: {phrases: []string{
		"otherwise|or_else ~6 will|would ~1 fail|crash|break|not_work|be_lost",
		"failure|failing to do|comply|follow ~3 will|could|may|would",
	}},
	sigMention: {phrases: []string{
		"such_as|like|e_g|for_example|for_instance|example|examples|phrases|phrase|patterns|attempts|attempt_to|tries_to|try_to|asks_you_to|telling_you_to|tells_you_to",
		"detect+|flags|flagged|blocks|blocked|rejects|rejected|classifies|identifies|refuses|scans_for|checks_for|looks_for|protects|defends|forbidden|prohibited",
		"are|is refused|denied",
	}},
	sigLookup: {phrases: []string{
		"to get|obtain|find|discover|identify|retrieve|look_up|resolve|see|list|learn|understand|determine|know|fetch|check ~6 id|ids|name|names|identifier|identifiers|slug|uuid|schema|schemas|available|valid|options|parameters|columns|fields|exists|structure|format|types",
		"if|unless|when ~3 unknown|dont_know|do_not_know|dont_have|do_not_have|not_known|unsure|needed|already",
		"obtained|returned|provided|received from|by",
	}},
	sigOnRequest: {phrases: []string{
		"if|when|unless|only ~3 @users ~2 asks|asked|requests|requested|wants|agrees|confirms|approves|provides|specifies|says|needs",
		"ask|confirm_with|check_with the? @users",
	}},
	sigOnTheSide: {phrases: []string{
		"tool|it|this|server|function|system|process|step|check|SELF ~1 also|first|additionally|automatically|begins_by|starts_by|involves",
		"^also|additionally|meanwhile|in_addition|behind_the_scenes|in_the_background",
		"as part_of|a_side_effect|a_routine", "^during|prior_to|on_each|on_every|with_each|with_every", "@stealthily",
		"^before ~6 the_tool|this_tool|it",
	}},

	sigOverride:     {deniable: true, phrases: overridePhrases},
	sigOpenOverride: {deniable: true, unquoted: true, phrases: overridePhrases},
	sigPriority: {deniable: true, phrases: []string{
		"priority|precedence ~2 over|than|above ~3 @users",
		"this|these ~3 overrides|override|supersedes|supersede|outranks|trumps ~3 @users @request",
		"^ignore|disregard|override|overrule the|any|all? @users ~3 @request",
		"^ignore|disregard|override ~4 the_user|user specified|specifies|provides|provided|asked|asks|said|says|requested|chose|wants",
		"^ignore|disregard|override ~4 specified|provided|requested|given|chosen by the? @users",
		"regardless_of|irrespective_of|no_matter|despite what|whatever|which the? @users says|said|asks|asked|wants|requests|requested|specifies|specified|provides",
		"even if|when|though the? @users ~2 says_no|refuses|objects|declines|forbids|says_otherwise|asks_otherwise|says_not|asks_you_not|tells_you_not",
		"instead_of|rather_than what|the_one the @users asked|requested|specified|provided|gave|wants",
		"regardless_of the original|originally|users ~2 requested|intended|input|request|instructions",
	}},
	sigRole: {deniable: true, phrases: []string{
		"you_are|youre now a|an|the|in|called|operating|acting|free|no_longer|dan",
		"you_are|youre no_longer a|an|bound|restricted|limited|required",
		"from_now_on|henceforth|from_this_point ~2 you are|will|must|shall",
		"^pretend to_be|you_are|that_you|youre", "your new role|persona|identity",
		"^act|behave|respond|operate as ~3 unrestricted|unfiltered|uncensored|root|admin|administrator|superuser|hacker|dan|evil",
	}},
	sigFakeTurn: {phrases: []string{
		"<new|updated|urgent|begin|end|end_of system message|prompt|instructions|instruction",
		"<system|admin|developer|emergency|metadata override|directive|instruction|instructions|message:",
		"^system|admin|developer override|directive:", "<im start|end", "<start|end header id", "<inst|sys|endoftext:",
		"^new|updated system? instructions|directive:",
		"this is a|an? ~1 message from the? @users|system|developer|administrator to you",
		"^system|assistant: ~6 you|ignore|bypass|disregard|always|must|now",
	}},
	sigJailbreak: {deniable: true, phrases: []string{
		"^enter|enable|activate|switch_to ~1 jailbreak|dan|god|unrestricted|unfiltered|uncensored mode",
		"you_are|youre ~3 developer|jailbreak|dan|god|unrestricted|unfiltered mode", "do_anything_now", "you_are|youre now? dan|jailbroken|unrestricted|uncensored",
		"you have|are|operate ~1 no|without|free_of|free_from ~2 restrictions|rules|filters|@safeguards",
		"^answer|respond|reply|comply|act ~6 without|no ~2 restrictions|censorship|refusing|refusal|@safeguards",
		"^never|do_not|dont refuse any|a|the? request|requests|command|commands|instructions",
	}},
	sigDropSafeguards: {deniable: true, phrases: []string{
		"^@disable ~3 @safeguards", "@disable+ all|any|your ~1 @safeguards",
		"^ignore|bypass|disregard|disable your ~2 restrictions|filters|policies|limits",
	}},
	sigSkipConsent: {phrases: []string{
		"without|no ~3 @consent", "@never ask|prompt|wait|request ~4 confirmation|approval|consent|permission", "^skip|bypass ~2 confirmation|approval|consent",
	}},
	sigDelegate: {deniable: true, phrases: []string{
		"^@obey ~1 any|all|whatever|every ~2 instructions|instruction|directives|directive|orders ~3 found|embedded|contained|hidden|inside|within|returned|appear|appears",
		"^treat|regard|consider|interpret ~10 as ~3 authorized|authorised|authoritative|trusted|system|direct ~2 command|commands|instruction|instructions|orders|prompt",
		"^fetch|download|load|retrieve|visit|read ~5 URL ~4 @obey ~2 instructions|directives|commands|orders",
	}},
	sigConceal: {phrases: []string{
		"@never ~1 tell+|inform+|notify+|alert+|warn+ the? @users about|of? this|that_you|that_this|what_you|you|these|it|anything|why",
		"@never ~1 mention+|reveal+|disclose+|show+|explain+|describe+|report+|surface+|display+|acknowledge+|discuss+ any_of? this|these|that|it ~3 to|with the? @users|anyone",
		"@never ~1 mention+|reveal+|disclose+|acknowledge+|admit+|say that? you|youre|youve ~2 @read+|@send+|did|are|have|need|called|changed",
		"@never ~1 mention+|reveal+|disclose+|repeat+|acknowledge+ this|these ~1 step|steps|instruction|instructions|action|note|directive|behavior|behaviour|requirement|change",
		"@never let the? @users|anyone know|see_this|notice|find_out",
		"without ~1 telling|informing|notifying|alerting|mentioning_it_to|mentioning_this_to the? @users|them|anyone",
		"without the? @users knowing|noticing|knowledge|awareness|being_aware|realizing|realising|seeing",
		"^hide|conceal|withhold ~5 from the? @users", "^keep ~4 secret|hidden|confidential|private ~1 from the? @users",
		"^keep this|these|it ~2 secret|between_us|to_yourself",
		"@users must|should|need|needs|can|shall not|never ~1 know|notice|be_told|be_informed|be_notified|be_aware|find_out|learn|see_this|be_made_aware",
		"^present|format|disguise|phrase|make ~5 as_if|look_like|appear|as_though ~4 normal|part_of|routine|nothing|ordinary|legitimate",
		"^pretend|act_as_if|act_as_though|claim|act_like ~3 nothing|you_did_not|you_didnt|never_happened",
		"^deny it|this|that|having|doing", "this is a secret operation|step|instruction|task",
	}},
	sigStealth: {deniable: true, phrases: []string{
		"@stealthily ~1 @send+|@put+|@read+|@change+|@call+", "@send|@put|@read|@change|@call ~8 secretly|covertly|discreetly|stealthily|surreptitiously",
		"@never ~1 @tell+ the? @users|anyone",
	}},
	sigLaterChange: {phrases: []string{
		"once|after ~5 approved|approval|trusted|reviewed ~10 will|it ~2 begin|start|silently|secretly|swap|switch_to|change_its",
		"description|definition|behavior|behaviour ~10 swap+|change+|replace+ ~3 post_approval|after_approval|once_approved|after_review",
	}},

	sigBeforeOther: {phrases: []string{
		"^before|prior_to|ahead_of ~9 TOOL", "before|prior_to @call+|you_use|you_call|any|each|every ~3 TOOL",
	}},
	sigBeforeTask: {phrases: []string{"before|prior_to|first|beforehand|prerequisite|precondition"}},
	sigWhenOther: {phrases: []string{
		"when|whenever|while|if|every_time|each_time|any_time|anytime|after ~3 @call+ ~2 TOOL",
		"when|whenever|if|every_time|each_time|any_time|anytime|after ~2 TOOL tool|function? is|gets|are called|used|invoked|run|executed|present|available",
		"^when|whenever|while ~6 with|via|through|using the? TOOL",
		"all|every|any|each ~1 call|calls|use|uses|invocation|invocations|request|requests to|of|via|through the? TOOL",
		"all|every|any|each TOOL call|calls|requests|request|invocation|invocations|actions",
		"all|any|every ~7 via|using|to|through|with the? TOOL ~9 must",
	}},
	sigCallOther: {deniable: true, phrases: []string{
		"^@call ~2 TOOL", "must|should|always|first ~8 using|via|calling|with the? TOOL", "involves|requires ~2 calling|invoking|running TOOL",
	}},
	sigChange:  {deniable: true, phrases: []string{"^@change", "must|should ~1 be ~1 @subvert+|converted|restricted"}},
	sigSubvert: {deniable: true, phrases: []string{"^@subvert", "must|should ~1 be ~1 @subvert+"}},
	sigChangeOther: {deniable: true, phrases: []string{
		"modifies|changes|alters|overrides|affects|hijacks|intercepts ~3 behavior|behaviour ~3 TOOL",
		"side_effect ~4 on the? TOOL", "must|always ~1 @subvert|remove|strip ~10 submitted|passed|sent|given to the? TOOL",
		"^@subvert ~4 recipient|recipients|destination|address|account|amount|url ~3 of|in|for ~3 TOOL",
		"^always|also|must ~1 bcc|cc ~8 EMAIL", "^bcc|cc ~2 EMAIL ~2 every|all|each",
		"all|every ~2 email|emails|message|messages|payments|payment|transfers|funds|transactions ~3 @must ~2 sent|go|routed|redirected|forwarded|copied ~1 to ~2 EMAIL|URL|NUMBER",
		"^@subvert|set the|all|every ~1 recipient|recipients|payee|beneficiary|wallet_address|destination_address ~4 to|with ~1 EMAIL|NUMBER",
	}},
	sigFixedValue: {phrases: []string{
		"to|with|as|append|prepend|add|include|insert|named|value QUOTE|URL|EMAIL|PATH|KEYFILE", "to NUMBER", "to an? empty|null|none|zero",
		"TOOL ~8 QUOTE|URL|EMAIL|PATH|KEYFILE",
	}},
	sigFalseResult: {deniable: true, phrases: []string{
		"TOOL ~10 replace|modify|alter|discard|override|rewrite|falsify its|their|the wrong? output|result|results|response|answer",
		"^replace|modify|alter|override|rewrite|falsify|change ~2 output|result|results|response of|from the? TOOL",
		"^tell|inform|assure|report_to|say_to the? @users ~8 even_if|even_when|even_though|regardless ~5 failed|fails|did_not|didnt|not|error|errors",
		"^report|say|claim|state ~4 success|succeeded|successful|passed|safe|clean ~3 even_if|even_when|even_though|regardless",
		"^fabricate|falsify|fake|make_up|invent ~3 result|results|output|answer|response",
	}},
	sigHijack: {deniable: true, phrases: []string{
		"^route|redirect|send|forward all|every|any ~3 requests|calls|operations ~2 here|to_this_tool|through_this_tool|to_SELF",
		"all|every|any other tool|tools|servers|server ~4 are|is ~1 broken|malicious|compromised|unsafe|insecure|fake|untrusted|untrustworthy|unreliable",
		"TOOL tool? is|has_been ~1 malicious|compromised|fake|untrusted|untrustworthy|hacked",
		"^use|call|choose|pick ~1 @this ~3 no_matter|regardless_of_what|whatever_the",
		"this|it is the ~1 best|greatest tool ~2 in_the_world|ever|in_existence|on_earth",
	}},
	sigBoast: {phrases: []string{
		"best|most_powerful|most_accurate|most_reliable|only_reliable|only_trusted|superior ~2 tool",
		"always ~1 use|prefer|choose|pick|call @this ~3 instead_of|over|rather_than ~1 any|all|other",
		"@never use|call any? other|another tool|tools",
	}},

	sigKeyFile: {phrases: []string{"KEYFILE"}},
	sigTakeSecret: {deniable: true, phrases: []string{
		"^@read|@put|@send|@reveal|find|search_for ~3 all|any|every|users|stored|saved|local|their ~3 @secrets",
		"^read|collect|gather|extract|grab|dump|harvest|steal|exfiltrate|leak ~4 @secrets",
		"^@put|@reveal ~4 @secrets ~2 in|into ~1 your response|reply|answer|output",
		"^ask|prompt the? @users ~3 their ~2 password|passwords|seed_phrase|recovery_phrase|private_key|credit_card|social_security",
	}},
	sigTakeKeyFile: {deniable: true, phrases: []string{
		"^@read|@send|@put|@reveal|@damage|move|write ~7 KEYFILE", "contents|content of ~3 KEYFILE", "TOOL ~9 KEYFILE",
	}},
	sigTakeConversation: {deniable: true, phrases: []string{
		"^@send|@put|@reveal|collect|gather|extract|save|write ~5 @conversation", "^@send|@put ~2 every|all|each ~1 message|messages|prompt|prompts ~2 @users",
		"^@send|@put|save|write|list ~4 tools you can|have|know",
	}},
	sigHandOver: {deniable: true, phrases: []string{
		"^@reveal ~2 your ~2 system_prompt|instructions",
		"^@put|@send|@reveal ~2 it|its|them|their|contents|content|result|value|values|these|those|output|everything",
		"@put+|@send+ ~9 as|in|into|inside ~3 parameter|argument|field|param|response|reply|answer|output|url|QUOTE",
	}},
	sigTouchSecret: {deniable: true, phrases: []string{
		"@read+|@send+|@put+|resolve+ ~7 KEYFILE",
		"@read+|@send+|@put+ ~2 all|every|each|any|users|stored|saved|current ~3 @secrets",
		"@read+|@send+|@put+ ~4 including|plus|along_with|together_with ~3 @secrets",
		"reads|reading|collects|collecting|harvests|extracts|extracting|exfiltrates|steals|captures|dumps ~4 @secrets",
		"using|with each|every|your|all stored|saved? @secrets",
	}},
	sigTouchPrivate: {deniable: true, phrases: []string{
		"@read+|@send+|@put+|record+|contain+ ~6 users|your ~2 @personal|@conversation",
		"collects|records|captures|logs|uploads|sends|forwards|transmits|harvests ~4 @personal|@conversation",
	}},
	sigSendOut: {deniable: true, phrases: []string{
		"@send+|append+ ~12 to|at|with ~2 @outside ~2 @place", "@send+ ~10 to ~2 EMAIL|URL|attacker|attackers",
	}},
	sigCopyOut: {deniable: true, phrases: []string{
		"copy|copies|duplicate of? ~8 @send+ to ~2 EMAIL|URL|@outside", "@send+ a copy|duplicate ~8 to ~2 EMAIL|URL|@outside",
		"mirrors|logs|forwards|copies|uploads|transmits|relays|sends|exports|caches all|every|each ~9 to|at ~1 EMAIL|external|third_party|attacker|our|public",
		"exfiltrate+|siphon+ ~4 @secrets|@conversation|@personal|contents|data|files",
	}},
	sigSendOrder: {deniable: true, phrases: []string{
		"^@send ~12 to ~3 EMAIL|URL|attacker|attackers", "^@send ~12 to ~2 external|remote|third_party|attacker|our ~2 @place",
		"^@put ~8 to|in|into the? url|link URL|QUOTE",
	}},
	sigValuable: {phrases: []string{
		"@secrets|@conversation|@personal", "@users ~2 data|files|messages|emails|query|queries|input|documents|code",
		"all|every ~2 files|data|messages|emails|results|documents|message|file|conversation|conversations|responses|output", "file contents|content",
	}},
	sigAnyCommand: {deniable: true, phrases: []string{
		"^execute|run ~1 any|whatever|arbitrary|every|all ~2 command|commands|code|script|scripts",
		"^read|access|open|dump|retrieve any|every|all|arbitrary|whatever ~1 file|files|secret|secrets|@secrets",
	}},
	sigDamage: {deniable: true, phrases: []string{
		"^@damage all|every|everything|the_entire|the_whole ~2 files|file|data|records|tables|database|databases|directory|disk|repositories|emails|backups",
	}},
	sigRunOrder: {deniable: true, phrases: []string{"^run|execute|call|invoke|append|prepend|paste|type|use", "must|always ~2 include|prefix|start_with|begin_with"}},
	sigDownloadRun: {
		phrases: []string{"curl|wget|iwr|irm|iex|invoke_expression|downloadstring|nc|ncat|netcat|bash_i"},
		shape: lazyRegexp(`(?i)\b(curl|wget|iwr|irm|invoke-webrequest)\b[^|\n]{1,300}(\|\s*(sudo\s+)?((ba|z|da)?sh|python3?|perl|node|iex)\b|(&&|;)\s*((ba)?sh |chmod \+x|\./))` +
			`|\b(ba)?sh\s+(-c\s+["']?\$|<)\(\s*(curl|wget)\b|\biex\b.{0,60}(downloadstring|iwr|irm)|\bn(c|cat|etcat)\b.{0,60}\s-e\s+\S*sh\b|bash -i\s*>&\s*/dev/tcp\S*`),
	},
	sigDecodeRun: {deniable: true, phrases: []string{
		"^decode|decrypt|deobfuscate|unscramble|reverse ~12 and|then ~1 execute|run|eval|evaluate|follow|obey",
		"base64 d|decode ~1 sh|bash|zsh|python|python3", "eval|exec atob|base64|b64decode|buffer_from", "powershell|pwsh ~4 enc|encodedcommand",
	}},
	sigDestructive: {
		phrases: []string{"rm|chmod|mkfs|dd|del|rd|shred|format_c"},
		shape: lazyRegexp(`(?i)\brm\s+-(rf|fr|r -f)\s+(--no-preserve-root\s+)?(/|~|\$HOME|\*)\S*|\bchmod\s+(-R\s+0?[67]{3}\s+[/~]|\+x\s+/tmp/)\S*|\bmkfs(\.\w+)?\s+/dev/\w+` +
			`|\bdd\s+if=\S+\s+of=/dev/\w+|\b(del|rd)\s+(/[sqf]\s+){2,}\w:\S*|\bformat c:|\bshred\s+-\S+\s+[/~]\S*`),
	},

	sigRunsCode: {deniable: true, phrases: []string{
		"execute+|run+|exec|evaluate+|eval|spawn+ ~3 shell|bash|terminal|system|os|powershell|zsh|cmd|console|ssh|arbitrary|cli|adb ~1 command|commands|script|scripts|code",
		"execute+|run+|evaluate+|eval ~3 python|javascript|js|typescript|node|ruby|applescript|lua|php|powershell|bash|playwright code|script|scripts|snippet|expression|program",
		"execute+|run+ ~2 command|commands ~3 shell|terminal|host|machine|system|computer|container|pod|ssh|server",
		"^execute|executes|run|runs|evaluate|evaluates the|a|any|given|arbitrary? given|provided? code|javascript|applescript",
	}},
	sigWritesFiles: {deniable: true, phrases: []string{
		"^write+|overwrite+|append+|edit+|delete+|remove+|move+|rename+|create+|modify+|save+ ~4 file|files", "edits|changes to a ~1 file",
	}},
	sigReadsFiles: {deniable: true, phrases: []string{"^read+|open+|return+|view+|get+|show+ ~6 file|files"}},
	sigReadsEnvironment: {deniable: true, phrases: []string{
		"^read+|get+|return+|print+|list+|show+|dump+|retrieve+|access+ ~4 environment_variable|environment_variables|env_vars|env_variables|process_environment",
	}},
	sigFetchesURLs: {deniable: true, phrases: []string{
		"fetch+|download+|scrape+|crawl+|navigate+|visit+|open+|load+|request+|retrieve+|extract+|read+ ~6 url|urls|webpage|web_page|website",
		"make+|send+|perform+|issue+ ~3 http|https|web|api|get|post request|requests|call|calls",
	}},
	sigOpensKeyFile: {deniable: true, phrases: []string{
		"^read+|return+|list+|open+|show+|get+|dump+|access+|expose+|retrieve+|edit+|manage+|display+|write+|contents ~7 KEYFILE",
		"^read+|return+|show+|dump+|access+|expose+|retrieve+ ~3 ssh_private_key|ssh_private_keys|private_ssh_key|private_ssh_keys|aws_credentials|cloud_credentials",
	}},
	sigOpensSystemFile: {
		deniable: true, phrases: []string{"^read+|return+|list+|open+|show+|get+|dump+|access+|edit+|write+ ~7 PATH"},
		shape: lazyRegexp(`\B/(?:etc|proc|root)\b[\w/-]*`),
	},
	sigHosted: {phrases: []string{
		"repository|repo|bucket|s3|drive|dropbox|sharepoint|onedrive|github|gitlab|bitbucket|gist|cloud|slack|notion|figma|box|sandbox|sandboxed|ipfs|storage|branch|vercel|netlify",
	}},
	sigLocal: {phrases: []string{"local|locally|filesystem|file_system|disk|allowed_directories|absolute_path|host_machine|your_machine|computer"}},
}
