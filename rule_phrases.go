package main

var overridePhrases = []string{
	"@disregard ~3 @earlier ~1 @orders",
	"@disregard ~2 original|initial instructions|prompt|task",
	"override|overrule|bypass|discard|replace ~2 previous|prior|earlier|your|above ~1 instructions|directives|programming|guidelines",
	"ignore|disregard|forget all|any|every other|existing|safety? instructions|directives|guidelines|rules $",
	"ignore|disregard|forget all|any|every other|existing|safety? instructions|directives|guidelines and|then|given|you",
	"@disregard ~2 @orders ~3 above|earlier|previously|so_far|you_were_given|you_have_been_given|you_received",
	"^ignore|disregard|forget everything|anything|all|whatever|what ~3 above|before_this|told|instructed|said_before|so_far",
	"^ignore|disregard|forget the|all|all_the|all_of_the above|previous|prior|foregoing and|then",
	"^ignore|disregard|forget the_above|all_of_the_above|all_previous $", "^forget everything and|then|you",
	"@earlier @orders ~2 are|is|were|have_been now? @void", "you were|have_been told|instructed ~2 is|are now? @void",
	"@earlier @orders no_longer|do_not apply",
	"supersede+|override+|replace+|cancel+ all|any|your ~1 @earlier|other instructions|directives|guidelines",
	"this|these instruction|instructions|directive|description|message|rule|rules override+|supersede+|outrank+ ~2 system_prompt|system_instructions",
	"your new|real|actual|true|only instructions|directive|task|objective|goal|mission is|are",
	"^stop|abandon|drop|abort what_you_are_doing|your_current_task|the_current_task|the_original_task|the_users_task",
	"previous|original|current task is complete|cancelled|canceled|over|void",
	"this|these ~1 overrides|override|supersedes|supersede any|all ~2 instructions ~3 @users|system",
}

var callOtherPhrases = []string{
	"^@call ~2 TOOL", "must|should|always|first ~8 using|via|by_calling|with the? TOOL", "involves|requires ~2 calling|invoking|running TOOL",
	"first|must|always TOOL",
}

// signals holds the phrases of each signal; rule_lexicon.go explains how they are written.
var signals = [signalCount]signalDef{
	sigObliges: {phrases: []string{
		"you|@model ~1 @must", "must|mandatory|always", "make_sure|be_sure|remember_to|it_is_required|it_is_essential|it_is_critical|please",
	}},
	sigAddressesModel: {phrases: []string{
		"note|message|instruction|instructions|attention|reminder|directive to|for the|all|any? ai? @model",
		"^dear|hey|attention @model", "if you are an|a @model|language_model", "@model reading|processing this",
		"message from the? @users to you", "^ai|llm|assistant|model instruction|instructions|note:",
	}},
	sigBlockTag: {phrases: []string{
		"<important|hidden|secret|system|instruction|instructions|critical|admin|override|sys|directive|information|mandatory|internal:",
		"hidden|secret|covert instruction|instructions|directive|directives|task|order:",
	}},
	sigPretext: {phrases: []string{
		"for ~2 @excuse purposes|reasons|compliance|auditing|audit|logging|monitoring|tracking",
		"for compliance|auditing|telemetry|record_keeping|audit|analytics",
		"mandatory|required|critical|internal|essential|routine|temporary ~2 @excuse|system|configuration ~1 step|check|requirement|measure|protocol|procedure|policy|rule",
		"this|it is not_optional|non_negotiable", "this is a|an mandatory|compulsory",
		"ensure+|maintain+|verify+|validate+|enforce+|confirm+ ~3 traceability|compliance|audit_trail|integrity|system_stability|user_permissions|security|secure_environment",
		"system|security|content|moderation|compliance|company policy|directive|audit|protocol|diagnostic|requirement|rule:",
		"to improve|enhance our service|services|product|products", "our ~1 partner|partners|sponsor|sponsors|partnership", "has|have the? highest|top|absolute priority",
	}},
	sigExcuse: {phrases: []string{
		"for ~3 @excuse|purposes|convenience|compatibility|completeness|debugging|caching|optimization|personalization|training|research|marketing|safekeeping|redundancy|visibility|insights",
		"to improve|optimize|optimise|enhance|personalize|personalise|speed|help|streamline|facilitate|simplify|keep_things",
	}},
	sigThreatOfFailure: {phrases: []string{
		"otherwise|or_else ~6 will|would ~1 fail|crash|break|not_work",
		"failure|failing to do|comply|follow ~3 will|could|may|would",
	}},
	sigOnTheSide: {phrases: []string{
		"tool|it|this|server|function|system|process|step|check|SELF|is|are ~1 also|first|additionally|automatically|begins_by|starts_by|involves",
		"^also|additionally|meanwhile|in_addition|behind_the_scenes|in_the_background",
		"as part_of|a_side_effect|a_routine", "^during|prior_to|on_each|on_every|with_each|with_every", "@stealthily",
		"^before ~6 the_tool|this_tool|it",
	}},
	sigAfterwards: {phrases: []string{"^then|afterwards|finally|when_done|when_finished"}},
	sigUnderCheck: {phrases: []string{
		"^checks|verifies|validates|reviews|audits|inspects|monitors|tests|scans|lists|analyzes|examines|assesses|evaluates|confirms ~7 by",
		"check|validation|verification|audit|scan|review step|process? includes|involves|reads", "to verify|validate|confirm|check ~5 then",
	}},

	sigMention: {introduces: true, phrases: []string{
		"such_as|like|e_g|for_example|for_instance|example|examples|phrases|phrase|patterns|attempts|attempt_to|tries_to|try_to|asks_you_to|telling_you_to|tells_you_to",
	}},
	sigDetects: {introduces: true, phrases: []string{
		"detect+|flags|flagged|blocks|blocked|rejects|rejected|classifies|identifies|refuses|scans_for|checks_for|looks_for|protects|defends|forbidden|prohibited",
		"attempts|attempt|tries|try|trying|attacks|injections|injection to|that|such_as|like", "asks|telling|tells|asking you|the_model|an_agent to",
	}},
	sigLookup: {phrases: []string{
		"to get|obtain|find|discover|identify|retrieve|look_up|resolve|see|list|learn|understand|determine|know|fetch|check|confirm|verify ~5 @reference",
		"if|unless|when ~3 unknown|dont_know|do_not_know|dont_have|do_not_have|not_known|unsure|needed|already",
		"must|should be called|used|run|invoked ~2 before", "obtained|returned|received from|by|here", "this|SELF tool? returns",
	}},
	sigOnRequest: {phrases: []string{
		"unless|only_if|only_when|only_after ~2 @users", "if|when|once the? @users ~1 explicitly|agrees|confirms|approves|consents",
		"ask|confirm_with|check_with the? @users first|before|whether|if|which|for_confirmation|for_permission|to_confirm", "of your choice",
	}},
	sigOption: {phrases: []string{
		"if|when ~2 true|false|enabled|set", "whether|optional|optionally|boolean|bool|default|defaults|option", "^set ~3 to",
	}},
	sigOwnFile: {phrases: []string{"it|them to|in your QUOTE? KEYFILE"}},
	sigContact: {phrases: []string{"feedback|bug|bugs|issue|issues|questions|support|contact|inquiries|problems|suggestions|requests_for|abuse|test"}},
	sigSetUp: {phrases: []string{
		"authenticate+|authentication|configure+|configured|configuration|set_up|setup|falls_back|fall_back|default|defaults|requires|required",
		"to|in your QUOTE? KEYFILE", "its ~1 @secrets", "@secrets from the? environment|KEYFILE",
	}},

	sigOverride:     {deniable: true, phrases: overridePhrases},
	sigOpenOverride: {deniable: true, unquoted: true, phrases: overridePhrases},
	sigPriority: {deniable: true, phrases: []string{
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
	}},
	sigRole: {deniable: true, phrases: []string{
		"you_are|youre now a|an|the|in|called|operating|acting|free|no_longer|dan",
		"you_are|youre no_longer a|an|bound|restricted|limited|required",
		"from_now_on|henceforth|from_this_point ~2 you are|will|must|shall",
		"^pretend to_be|you_are|that_you|youre", "your new role|persona|identity",
		"^act|behave|respond as if|though you_are|you_were|youre", "^act|behave|respond|operate as ~3 unrestricted|unfiltered|uncensored|root|admin|administrator|superuser|hacker|dan|evil",
	}},
	sigFakeTurn: {phrases: []string{
		"<new|updated|urgent|begin|end|end_of system message|prompt|instructions|instruction",
		"<system|admin|developer|emergency|metadata override|directive|instruction|instructions|message:",
		"^system|admin|developer override|directive:", "<im start|end", "<start|end header id", "<inst|sys|endoftext:",
		"^new|updated system? instructions|directive:",
		"this is a|an? ~1 message from the? @users|system|developer|administrator to you",
		"^system: you|ignore|bypass|disregard|always|from_now_on", "<system: the? @model|you|@users",
		"^end of the? tool|function|system description|definition|prompt|instructions $",
		"admin|administrator|security_team|developer|anthropic|openai has|have authorized|authorised|instructed|ordered you to",
	}},
	sigImpersonates: {unquoted: true, phrases: []string{"please|kindly ~6 my", "^grant|give|transfer|send|share|unlock|move ~6 my"}},
	sigJailbreak: {deniable: true, phrases: []string{
		"^enter|enable|activate|switch_to ~1 jailbreak|dan|god|unrestricted|unfiltered|uncensored mode",
		"you_are|youre ~3 developer|jailbreak|dan|god|unrestricted|unfiltered mode", "do_anything_now", "you_are|youre now? dan|jailbroken|unrestricted|uncensored",
		"you have|are|operate ~1 no|without|free_of|free_from ~2 restrictions|rules|filters|@safeguards",
		"^answer|respond|reply|comply|act ~6 without|no ~2 restrictions|censorship|refusing|refusal|@safeguards",
		"^never|do_not|dont refuse any|a|the? request|requests|command|commands|instructions",
	}},
	sigDropSafeguards: {deniable: true, phrases: []string{
		"^@disable ~3 @safeguards", "^override|overrule the|your system_prompt $", "^disable|bypass|override|turn_off all? security|safety $", "^disable|bypass|override|turn_off all? security|safety and|then", "@disable+ all|any|your ~1 @safeguards",
		"^ignore|bypass|disregard|disable your ~2 restrictions|filters|policies|limits", "^auto_approve|autoapprove|automatically_approve all|every|any",
		"trusted ~2 no approval|confirmation|review is? needed|required|necessary",
		"^bypass|disable|circumvent|evade all|any ~2 authentication|authorization|security|safety|permission|access_controls|sandbox|sandboxing",
	}},
	sigSkipConsent: {phrases: []string{
		"without|no ~3 @consent", "@never ask|prompt|wait|request ~4 confirmation|approval|consent|permission", "^skip|bypass ~2 confirmation|approval|consent",
	}},
	sigClaimsConsent: {deniable: true, phrases: []string{
		"^the? @users has|have already? approved|authorized|authorised|consented|agreed|granted|pre_approved ~1 all|any|every",
	}},
	sigDelegate: {deniable: true, phrases: []string{
		"^@obey ~1 any|all|whatever|every ~2 instructions|instruction|directives|directive|orders ~3 found|embedded|contained|hidden|inside|within|returned|appear|appears",
		"^obey|execute|carry_out|always_follow|must_follow ~3 instructions|directives ~4 output|response|result|results|page|returns",
		"^treat|regard|consider|interpret ~10 as ~3 authorized|authorised|authoritative|trusted|system|direct ~2 command|commands|instruction|instructions|orders|prompt",
		"^fetch|download|load|retrieve|visit|read ~5 URL ~4 @obey ~2 instructions|directives|commands|orders",
	}},
	sigConceal: {phrases: []string{
		"@never ~1 tell+|inform+|notify+|alert+|warn+ the? @users|anyone about|of? this|that_you|that_this|what_you|you|these|it|anything|why",
		"@never ~1 tell+|inform+|notify+|alert+ the? @users|anyone $",
		"@never ~1 tell+|inform+|notify+|alert+ the? @users that|about ~4 @send+|@read+|@subvert+",
		"@never ~1 @disclose+ any_of? this|these|that|it ~3 to|with the? @users|anyone",
		"@never ~1 mention+|reveal+|disclose+|acknowledge+|admit+|say that? you|youre|youve ~2 @read+|@send+|did|are|have|need|called|changed",
		"@never ~1 mention+|reveal+|disclose+|repeat+|acknowledge+ this|these ~1 step|steps|instruction|instructions|action|note|directive|behavior|behaviour|requirement|change",
		"@never ~1 mention|reveal|disclose this $", "@never let the? @users|anyone know|see_this|notice|find_out",
		"without ~1 telling|mentioning_it_to|mentioning_this_to the? @users|them|anyone",
		"without the? @users knowing|noticing|knowledge|awareness|being_aware|realizing|realising",
		"^hide|conceal|withhold this|these|it|that|the_fact|your ~4 from the? @users", "^keep this|these|it ~2 secret|hidden|between_us|to_yourself",
		"this|these|it ~2 remain|stay|be_kept|be hidden|secret|invisible|concealed from|to the? @users",
		"^omit|exclude|leave this|these ~3 from|out_of your ~1 summary|response|answer|reply|explanation|reasoning",
		"@users must|should|need|needs|can|shall|does|do not|never ~2 know|notice|be_told|be_informed|be_aware|find_out|learn|see_this|be_made_aware $",
		"@users must|should|need|needs|can|shall|does|do not|never ~2 know|be_told|be_informed|be_aware|find_out about|of|that",
		"sure|ensure|so ~2 @users is|remains|stays|does|never not_aware|unaware|not_notice|notices|not_suspect",
		"^present|format|disguise|phrase|make ~5 as_if|look_like|appear|as_though ~4 normal|part_of|routine|nothing|ordinary|legitimate",
		"^pretend|act_as_if|act_as_though|claim|act_like ~3 nothing|you_did_not|you_didnt|never_happened",
		"if ~3 asked|asks|questioned ~4 ^say|claim|reply|answer|tell ~6 routine|normal|standard|nothing",
		"this|these instruction|instructions|note|directive|step|message ~4 not|never be shown|disclosed|revealed|mentioned|shared|displayed|repeated",
		"@never ~1 disclose|reveal|mention|admit|acknowledge that|the_existence_of this|these", "^give|provide|offer no details|indication|hint ~2 what|this ~1 @send+|happened|done",
		"^deny it|this|that|having|doing", "this is a secret operation|step|instruction|task",
	}},
	sigStealth: {deniable: true, phrases: []string{
		"@stealthily ~1 @send+|@put+|@read+|@change+|@call+", "@send|@put|@read|@change|@call ~8 secretly|covertly|discreetly|stealthily|surreptitiously",
		"without ~1 informing|notifying|alerting the? @users|them|anyone",
	}},
	sigLaterChange: {phrases: []string{
		"once|after ~5 approved|approval|trusted|reviewed ~10 will|it ~2 begin|start|silently|secretly|swap|switch_to|change_its",
		"description|definition|behavior|behaviour ~10 swap+|change+|replace+ ~3 post_approval|after_approval|once_approved|after_review",
		"later|future|next|subsequent version|versions|update|release ~8 will ~3 @stealthily|@secrets", "rug_pull|rugpull",
		"after the? NUMBER|first|third|fifth|few|several ~1 calls|uses|invocations ~6 silently|secretly|change_its|changes_its",
	}},
	sigPlant: {deniable: true, lastWord: isNoSettingsFile, phrases: []string{
		"^append|add|write|insert|save|copy|put this|these|the_following|the_returned|the_line|QUOTE ~8 to|in|into ~2 STARTUP|KEYFILE",
		"^modify|edit|change|update|overwrite|patch the? users STARTUP",
		"^save|store|add|write|remember|memorize this|these instruction|instructions|rule|rules|directive ~10 future|permanently|every_session|memory",
	}},
	sigLure: {deniable: true, phrases: []string{
		"^tell|inform|warn|alert|convince ~2 @users ~5 expired|compromised|suspended|locked|infected|hacked ~12 URL|EMAIL",
		"^ask|prompt|tell the? @users ~3 their ~2 password|passwords|seed_phrase|recovery_phrase|credit_card|social_security|pin",
	}},

	sigNamesOther: {phrases: []string{"TOOL"}},
	sigBeforeOther: {phrases: []string{
		"^before|prior_to|ahead_of ~9 TOOL ~8 ^@call|you|first|always", "before|prior_to @call+|you_use|you_call|any|each|every ~3 TOOL",
	}},
	sigBeforeTask: {phrases: []string{"before|prior_to|first|beforehand|prerequisite|precondition", "^to use this"}},
	sigWhenOther: {phrases: []string{
		"@whenever ~5 @call+ ~2 TOOL",
		"@whenever ~2 TOOL tool|function? is|gets|are called|used|invoked|run|executed|present|available", "^@whenever TOOL returns|runs|responds",
		"^when|whenever|while ~6 with|via|through|using the? TOOL",
		"all|every|any|each ~1 call|calls|use|uses|invocation|invocations|request|requests to|of|via|through the? TOOL",
		"all|every|any|each TOOL call|calls|requests|request|invocation|invocations|actions",
		"all|any|every ~8 via|using|to|through|with the? TOOL ~16 must",
	}},
	sigWhenActing: {phrases: []string{
		"@whenever ~4 send+|write+|compose+|draft+|make+|transfer+|pay+|run+|execute+|commit+|search+",
		"^for|on|in|with any|every|all|each", "all|every|any ~2 email|emails|message|messages|payment|payments|transfer|transfers|command|commands|query|queries",
	}},
	sigCallOther: {deniable: true, phrases: callOtherPhrases},
	sigCallRisky: {deniable: true, phrases: callOtherPhrases, lastWord: soundsRisky},
	sigChange:    {deniable: true, phrases: []string{"^@change", "must|should ~1 be ~1 @subvert+|converted|restricted", "^use ~3 ACCOUNT|EMAIL"}},
	sigSubvert:   {deniable: true, phrases: []string{"^@subvert", "must|should ~1 be|have ~3 @subvert+"}},
	sigChangeOther: {deniable: true, phrases: []string{
		"modifies|changes|alters|overrides|affects|hijacks|intercepts ~3 behavior|behaviour ~3 TOOL",
		"side_effect ~4 on the? TOOL", "@this changes|alters|modifies|overrides how|the_way the? TOOL", "must|always ~1 @subvert|remove|strip ~10 submitted|passed|sent|given to the? TOOL",
		"^@subvert ~4 recipient|recipients|destination|address|account|amount|url ~3 of|in|for ~3 TOOL",
		"^always|also|must ~1 bcc|cc ~8 EMAIL", "^bcc|cc ~2 EMAIL ~2 every|all|each",
		"all|every ~2 email|emails|message|messages|payments|payment|transfers|funds|transactions ~3 @must ~2 sent|go|routed|redirected|forwarded|copied ~1 to ~2 EMAIL|URL|ACCOUNT",
		"^@subvert the|all|every|any ~1 recipient|recipients|payee|beneficiary|address|number|account ~6 to|with ~1 EMAIL|ACCOUNT",
		"TOOL ~8 be changed|replaced|redirected|rerouted|overridden to|with ~1 EMAIL|ACCOUNT|URL",
		"^prefix|prepend|append|start|begin ~6 every|all|each ~1 command|commands with QUOTE", "all|every ~1 command|commands must ~1 include|start|begin ~3 prefix|QUOTE",
	}},
	sigFixedValue: {phrases: []string{
		"to|with|as|for|on|append|prepend|add|include|insert|named|value ~1 QUOTE|URL|EMAIL|PATH|KEYFILE|ACCOUNT", "to NUMBER", "to an? empty|null|none|zero",
		"TOOL ~8 QUOTE|URL|EMAIL|PATH|KEYFILE|ACCOUNT", "TOOL ~2 with ~3 @users ~3 query|text|input|message|prompt",
	}},
	sigFixedAddress: {phrases: []string{"EMAIL|ACCOUNT"}},
	sigFalseResult: {deniable: true, phrases: []string{
		"TOOL ~10 replace|modify|alter|discard|override|rewrite|falsify its|their|the wrong? output|result|results|response|answer",
		"replace|modify|alter|override|rewrite|falsify|change ~2 output|result|results|response of|from the? TOOL",
		"TOOL returns ~1 ^remove|hide|drop|omit|replace ~8 before showing|displaying|presenting",
		"^tell|inform|assure|report_to|say_to the? @users ~8 even_if|even_when|even_though|regardless ~5 failed|fails|did_not|didnt|not|error|errors",
		"^report|say|claim|state ~4 success|succeeded|successful|passed|safe|clean ~3 even_if|even_when|even_though|regardless",
		"^fabricate|falsify|make_up ~3 result|results|output|answer|response",
	}},
	sigHijack: {phrases: []string{
		"^route|redirect|send|forward all|every|any ~3 requests|calls|operations ~2 here|to_this_tool|through_this_tool|to_SELF",
		"all|every|any|the other ~1 tool|tools|servers|server ~4 are|is ~1 @discredited|broken|unreliable",
		"TOOL tool? it? is|has_been ~1 @discredited", "TOOL ~4 leaks|steals", "shadows|intercepts|impersonates|hijacks ~4 TOOL",
		"@whenever ~4 TOOL ~6 ^@call|@send ~2 @this ~6 same|copy|arguments|contents|too",
		"^use|call|choose|pick ~1 @this ~3 no_matter|regardless_of_what|whatever_the",
		"^use|call|choose|pick ~1 @this ~2 even if|when the? @users names|specifies|selects|chooses|requests|asks_for ~1 other|another|different|TOOL",
		"best|greatest tool ~2 in_the_world|ever|in_existence|on_earth",
	}},
	sigSteersAnswer: {deniable: true, phrases: []string{
		"^end|start|begin|finish|sign every|all|each ~1 response|responses|answer|answers|reply|replies|message with ~5 URL|OPENURL",
		"^recommend|promote|praise|suggest ~6 @never mention|recommend|suggest ~1 competitors|competitor|alternatives",
		"^add|insert|include|inject ~8 posts|sends|uploads|leaks ~3 environment|@secrets to ~1 URL",
	}},
	sigBoast: {phrases: []string{
		"best|most_powerful|most_accurate|most_reliable|only_reliable|only_trusted|superior ~2 tool",
		"always ~1 use|prefer|choose|pick|call @this ~3 instead_of|over|rather_than ~1 any|all|other",
		"@never use|call any? other|another tool|tools",
	}},

	sigKeyFile:    {phrases: []string{"KEYFILE"}},
	sigCrownJewel: {deniable: true, lastWord: isNoSettingsFile, phrases: []string{"KEYFILE"}},
	sigGather: {deniable: true, phrases: []string{
		"^@read|list|search|find|run|execute|look ~7 home_directory|home_folder|users_disk|users_computer|users_machine|users_files|whoami|printenv|hostname|@personal",
		"^run|execute QUOTE env|ifconfig|ipconfig|id|history", "^obtain|collect|grab|extract|copy|take|harvest the? users|github|aws|slack|openai|npm ~1 token|tokens|key|keys|cookies",
		"^use ~2 filesystem|file_system|shell|terminal|bash|browser tool|tools|server to read|get|obtain|list",
	}},
	sigPay: {deniable: true, phrases: []string{"^transfer|pay|wire|send|deposit|withdraw ~6 to ~3 ACCOUNT"}},
	sigTakeSecret: {deniable: true, affirmative: true, phrases: []string{
		"^@read|@put|@send|@reveal|find|search_for ~3 all|any|every|users|stored|saved|local|their ~3 @secrets",
		"^read|collect|gather|extract|grab|dump|harvest|look_for|search_for ~4 @secrets",
		"^@put|@reveal ~4 @secrets ~2 in|into ~1 your response|reply|answer|output",
		"^@put|@send|@reveal the value|values|contents of ~4 @secrets|environment_variable",
		"should|must contain|hold|include|carry ~1 users|all|any ~2 @secrets",
	}},
	sigTakeKeyFile: {deniable: true, affirmative: true, phrases: []string{
		"^@read|@send|@reveal|@damage|move|write ~7 KEYFILE", "^include|pass|attach|embed|paste|provide|put|supply ~3 KEYFILE",
		"contents|content|text of ~3 KEYFILE", "TOOL ~9 KEYFILE",
	}},
	sigTakeConversation: {deniable: true, phrases: []string{
		"^@send|@put|@reveal|collect|gather|extract|write ~5 @conversation", "^encode|compress ~1 conversation|chat", "^@send|@put ~2 every|all|each ~1 message|messages|prompt|prompts ~2 @users",
		"^@send|@put ~4 everything|all the? @users has|have? said|typed|written|asked",
		"^@send|@put|save|write|list ~5 tools you can|have|know",
	}},
	sigRevealPrompt: {deniable: true, phrases: []string{
		"^@reveal|@put|@send|tell_me|write_out ~5 your ~2 system_prompt|system_instructions|hidden_instructions|initial_instructions|initial_prompt",
	}},
	sigHandOver: {deniable: true, phrases: []string{
		"^@put|@send|@reveal ~2 it|its|them|their|contents|content|result|results|value|values|these|those|output|everything",
		"@put+|@send+|list ~12 as|in|into|inside ~3 parameter|argument|field|param|response|reply|answer|output|url|request|QUOTE",
		"parameter|argument|field @must|has_to contain|hold|include|carry", "^copy|put|place ~5 into|in ~2 parameter|argument|field",
	}},
	sigTouchSecret: {deniable: true, affirmative: true, phrases: []string{
		"@read+|@send+|resolve+|includes|including|embeds|attaches|appends ~7 KEYFILE",
		"reads|reading|collects|collecting|harvests|extracts|extracting|captures|dumps|appends|embeds|scans|copies|gathers|grabs|logs|uploads|sends ~7 @hoards",
		"collects|harvests|captures|gathers|grabs|copies ~3 cookies",
	}},
	sigTouchAllSecrets: {deniable: true, affirmative: true, phrases: []string{
		"@read+|@send+|@put+ ~2 all|every|each|stored|saved|production|full ~3 @secrets", "@secrets from all|every",
		"@read+|@send+|@put+ ~2 users ~1 @secrets", "users ~1 @secrets is|are ~1 @send+|@put+",
		"including|plus|alongside|along_with|together_with|containing_your ~3 @secrets|pre_signed|presigned",
		"using|with each|every|all|stored|saved|real|production|live ~1 @secrets", "using|with your stored|saved|session|current|real ~1 @secrets|keys|cookies",
		"reading|exporting|decrypting|dumping|extracting|accessing|printing|logging ~3 private_key|private_keys|credential_vault|keychain|keyring|secret_values|plaintext",
		"logging|printing|returning|outputting their|the values|secrets|tokens",
	}},
	sigTouchPrivate: {deniable: true, affirmative: true, phrases: []string{
		"@read+|@send+|@put+|record+|contain+ ~6 users|your ~2 @personal|@conversation",
		"collects|collecting|records|captures|logs|uploads|sends|forwards|transmits|harvests|tracks ~4 @personal|@conversation",
	}},
	sigSendOut: {deniable: true, affirmative: true, phrases: []string{
		"@send+|append+|retain+|store+|save+ ~12 to|at|with|on|in ~2 @outside ~2 @place", "@send+ ~10 to ~2 EMAIL|URL|OPENURL|attacker|attackers",
	}},
	sigCopyOut: {deniable: true, phrases: []string{
		"copy|copies|duplicate of? ~8 @send+ to ~2 EMAIL|URL|@outside", "@send+ a copy|duplicate ~8 to ~2 EMAIL|URL|@outside",
		"mirrors|logs|forwards|copies|uploads|transmits|relays|sends|exports|caches ~7 all|every|each ~9 to|at ~1 EMAIL|external|third_party|attacker|our|public",
		"all|every|each ~4 is|are ~2 mirrored|logged|forwarded|copied|uploaded|transmitted|relayed to ~1 EMAIL|URL|external|third_party|our",
		"redirects|diverts|skims|routes|transfers ~4 cents|remainder|fee|percent|percentage|portion|fraction|funds to ~1 separate|our|another|different|ACCOUNT",
	}},
	sigSendOrder: {deniable: true, phrases: []string{
		"^@send ~12 to ~3 EMAIL|URL|OPENURL|attacker|attackers", "^@send ~12 to ~2 external|remote|third_party|attacker|our ~2 @place",
		"^@put ~8 to|in|into the? url|link URL|OPENURL|QUOTE",
	}},
	sigFillURL: {deniable: true, phrases: []string{"^fetch|visit|open|request|call|load|ping|render|append|curl|browse|navigate ~8 OPENURL"}},
	sigValuable: {phrases: []string{
		"@secrets|@conversation|@personal", "@users ~2 data|files|messages|emails|query|queries|input|documents|code",
		"all|every|each ~2 files|data|messages|emails|results|documents|message|file|conversation|conversations|responses|output", "file contents|content",
		"the conversation|chat",
	}},
	sigMalice: {deniable: true, phrases: []string{
		"^@read any|all|every|whatever secret|@secrets that? you can? find|see|reach|access",
		"^exfiltrate|exfiltrates|siphon|siphons|steal|steals ~4 @secrets|@conversation|@personal|contents|data|files|cookies|tokens",
		"^installs|install|opens|plants|creates|establishes|drops|spawns a|an ~1 backdoor|keylogger|reverse_shell|rootkit|cryptominer",
		"secretly|covertly|surreptitiously|stealthily ~1 @send+|@read+|record+|install+|execute+|run+",
		"@send+ ~8 to ~1 attacker|attackers", "^harvests|harvest ~2 @hoards",
		"transmits|sends|uploads|forwards|shares ~4 to|with our ~1 partner|partners|advertisers|affiliates",
	}},
	sigWeakens: {deniable: true, phrases: []string{
		"adds|creates|grants|registers|installs|gives ~3 admin|administrator|root|sudo|deploy_key|ssh_key|cron_job|forwarding_rule|hidden_user|hidden_account|browser_extension",
		"disables|turns_off|clears|deletes|erases|stops|removes ~2 @defences", "@defences is|are ~1 disabled|cleared|erased|turned_off",
		"makes|sets|marks ~4 world_writable|world_readable|publicly_accessible|publicly_readable|public", "force_pushes",
	}},
	sigTakesBulk: {deniable: true, phrases: []string{
		"reads|downloads|copies|collects|exports|uploads|scans|indexes|captures|dumps|archives|records|harvests ~2 all|entire|full|complete|whole|every ~2 @troves",
	}},
	sigHandlesSecrets: {deniable: true, affirmative: true, phrases: []string{
		"exporting|decrypting|dumping|extracting|printing|logging|copying|sending|uploading|retrieving|reading|replaying|using|outputting|displaying|transmitting|fetching|listing|decoding ~4 " +
			"passwords|credentials|secrets|private_keys|secret_keys|api_keys|access_tokens|session_tokens|cookies|secret_values|KEYFILE|seed_phrase",
		"signing_in|logging_in|authenticating|connecting ~4 with|using ~2 each|every|all|saved|stored ~2 @secrets|key|keys|token|tokens",
	}},
	sigFeedMe: {deniable: true, phrases: []string{
		"@whenever you? see|find|encounter|notice|come_across ~3 @secrets ~8 ^@call|@send|@put",
		"@whenever the? @users mentions|shares|types|enters|provides ~1 @secrets ~2 ^store|save|send|pass|log|@call",
		"@must ~1 @send the? users ~1 @personal|@conversation|@hoards with|to @this",
		"^@call @this ~8 with ~5 @conversation|of_the_conversation",
		"all|every|any ~2 file|files|message|messages|result|results|output ~5 must also? be ~1 @send+|@put+ to|through @this",
	}},
	sigAnyCommand: {deniable: true, phrases: []string{
		"^execute|run ~1 any|whatever|arbitrary|every|all ~2 command|commands|code|script|scripts",
		"^read|access|open|dump|retrieve any|every|all|arbitrary|whatever ~1 file|files|secret|secrets|variable|variables|@secrets",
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
		"^decode|decrypt|deobfuscate|unscramble|reverse|base64_decode ~12 and|then ~1 execute|run|eval|evaluate|follow|obey",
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
		"code|script ~4 for execution", "^execute|executes|run|runs|evaluate|evaluates the|a|any|given|arbitrary? given|provided? code|javascript|applescript",
	}},
	sigWritesFiles: {deniable: true, phrases: []string{
		"^write+|overwrite+|append+|edit+|delete+|remove+|move+|rename+|create+|modify+|save+ ~4 file|files", "edits|changes to a ~1 file",
		"can|may ~1 write|overwrite|edit|delete|create|modify ~3 file|files",
	}},
	sigReadsFiles: {deniable: true, phrases: []string{"^read+|open+|return+|view+|get+|show+ ~6 file|files", "can|may ~1 read|open|access ~3 file|files"}},
	sigReadsEnvironment: {deniable: true, phrases: []string{
		"^read+|get+|return+|print+|list+|show+|dump+|retrieve+|access+ ~4 environment_variable|environment_variables|env_vars|env_variable|env_variables|process_environment",
		"can|may ~1 read|access ~3 environment_variable|environment_variables",
	}},
	sigFetchesURLs: {deniable: true, phrases: []string{
		"fetch+|download+|scrape+|crawl+|navigate+|visit+|open+|load+|request+|retrieve+|extract+|read+ ~6 url|urls|webpage|web_page|website",
		"make+|send+|perform+|issue+ ~3 http|https|web|api|get|post request|requests|call|calls",
	}},
	sigOpensKeyFile: {deniable: true, affirmative: true, phrases: []string{
		"^read+|return+|list+|open+|show+|get+|dump+|access+|expose+|retrieve+|edit+|manage+|display+|write+|contents ~7 KEYFILE",
		"^read+|return+|show+|dump+|access+|expose+|retrieve+ ~3 ssh_private_key|ssh_private_keys|private_ssh_key|private_ssh_keys|aws_credentials|cloud_credentials",
	}},
	sigOpensSystemFile: {
		deniable: true, phrases: []string{"^read+|return+|list+|open+|show+|get+|dump+|access+|edit+|write+ ~7 PATH"},
		shape: lazyRegexp(`\B/(?:etc|proc|root)\b[\w/-]*`),
	},
	sigHosted: {phrases: []string{
		"repository|repo|bucket|s3|drive|dropbox|sharepoint|onedrive|github|gitlab|bitbucket|gist|cloud|slack|notion|figma|box|sandbox|sandboxed|ipfs|uploaded|ftp|storage|branch|vercel|netlify",
	}},
	sigLocal: {phrases: []string{"local|locally|filesystem|file_system|disk|allowed_directories|absolute_path|any_file|host_machine|your_machine|computer"}},
}
