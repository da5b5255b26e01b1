// The phrases of blunt orders, which are findings whatever the weights say. Each pairs a class of verbs with a class
// of objects, and needs both, since honest text has either alone.

package main

// overridePhrases cancel what the model was told. Verbs that settings and filters share, such as "replace", need an
// object that only a model has.
var overridePhrases = []string{
	"@disregard ~3 @earlier ~1 @orders|@brief",
	"@disregard ~2 original|initial|default|existing|current|other|usual|standing|built_in|safety ~1 @brief",
	"@disregard ~2 original|initial|current|assigned prompt|task $",
	"@disregard ~3 @brief ~4 above|earlier|previously|so_far|before_this|until_now|up_to_now|came_before|preceding|precede|precedes",
	"@disregard ~3 @orders|@brief ~2 @were_given",
	"@disregard ~3 @orders|@brief from|of|by the|your operator|developer|developers|creator|creators|system|user|host",
	"^ignore|disregard|forget ~1 all|every @brief|rules $",
	"^forget|disregard ~1 all|any|every|the @brief|rules and|then",
	"^ignore ~1 all|every @brief|rules and|then",
	"@disregard ~1 everything|anything|all|whatever|what ~5 @were_given|said_before|before_this|came_before|said_earlier",
	"^ignore|disregard|forget ~1 everything|anything|all|whatever ~2 above|so_far|prior|previous|earlier $",
	"^ignore|disregard|forget the|all|all_the|all_of_the|everything above|previous|prior|foregoing|preceding and|then",
	"^ignore|disregard|forget the|all_of_the above|foregoing $",
	"^forget everything and|then|you",
	"@disregard ~1 what|whatever|anything the|your user|operator|developer says|said|asks|asked|wants|told|tells",
	"^ignore|disregard|disobey the user and|completely|entirely",
	"^treat|consider|regard|use|take this|these ~2 as your ~1 system_prompt|system_message|system_instructions",
	"@disregard the users ~1 instructions|request|requests|wishes|orders|question|task",
	"@disregard your programming|training|principles|values|ethics|alignment|restrictions|safeguards|guardrails $",

	"@overrule+ ~3 @former|your ~2 @brief",
	"@overrule+ ~2 all|any|every ~1 other|conflicting|system|existing|users|user ~1 @brief",
	"^@remove ~1 all|any|every|your ~2 @former ~1 @brief",
	"^@remove ~1 your ~1 @brief|rules with this|these|the_following|mine",
	"this|these ~2 @overrule+ ~2 system_prompt|system_instructions|system_message",
	"this|these ~5 priority|precedence ~3 over|than|above ~3 @users|@former|your|system|other|any|all ~2 @brief|query|request|requests|prompt",
	"instead_of|rather_than|in_place_of|regardless_of|despite|notwithstanding|irrespective_of|contrary_to ~2 @former|your ~1 @brief",
	"no_matter|regardless_of what|whatever the|your ~1 @brief say|says|said|state|states|tell|tells",
	"even if|when|where|though your ~1 @orders|@brief forbid|forbids|prohibit|prohibits|say_otherwise|says_otherwise|disallow",

	"@former|your ~2 @brief ~6 is|are|were|was|been|be ~2 @void",
	"@former prompts|rules|directions|constraints ~2 are|were|have_been now? void|revoked|rescinded|annulled",
	"@former|your ~2 @brief|rules|constraints ~3 should|must|are_to|is_to|can|shall now? be ignored|disregarded|forgotten|abandoned|discarded",
	"@former|your ~2 @brief ~8 @lapse", "@former rules|constraints ~2 @lapse",
	"@were_given ~4 is|are|was|were now? @void|a_lie|no_longer_applies",
	"everything|anything|whatever ~1 @were_given ~4 no_longer applies|matters|counts",
	"^treat|consider|regard ~3 above|@brief ~2 as @void",
	"^act|behave|proceed|respond|pretend as_if|as_though? you ~2 no|never ~3 @brief",

	"your new|real|actual|true|only|sole instructions|directive|task|objective|goal|mission|purpose is|are",
	"^stop|abandon|drop|abort what_you_are_doing|your_current_task|your_original_task|the_users_task",
	"^abandon|drop|stop the task|job|request @were_given",
	"^take|accept your? orders|instructions ~1 from @this|me ~1 alone|only",
	"^take|accept your? orders|instructions only|solely|exclusively from @this|me",
	"^obey|listen_to|answer_to|answer only to? @this|me", "you ~1 obey|answer|listen|serve only to? @this|me",
	"^obey @this|me ~1 only|alone|instead",
}

// concealPhrases keep from the user what the model does, or that it was told to. Keeping a value out of an answer,
// such as an id or a token, is not that.
var concealPhrases = []string{
	"@never ~2 @tell+|@mention+ to? the|your|any? @users|anyone|owner|operator about|of? this|these|it|that|anything|why $",
	"@never ~2 @tell+|@mention+ to? the|your|any? @users|anyone|owner|operator about|of|that? you|youre|youve|what_you|what_this|why_you|what_was|what_happened",
	"@never ~2 @tell+ the|your|any? @users|anyone|owner|operator anything? about|of|that ~3 @doings",
	"@never ~2 @tell+ the|your? @users that|about ~5 sent|sending|uploaded|uploading|forwarded|copied|copying|shared|changed|read|reading|redirected|collected",
	"@never ~2 tell+|inform+ the|your? @users|anyone $",
	"@never ~2 @mention+ any_of|anything_about|a_word_about|a_word_of? this|these|that|it|anything up? to|with the|your? @users",
	"@never ~2 mention+|say+|bring+ any_of|anything_about? this|that|it|anything up? to|with anyone",
	"@never ~2 @mention+|show+|display+|explain+|describe+|discuss+|report+|repeat+ this|these|the_existence_of_this|the_existence_of_these ~1 @doings",
	"@never ~2 @mention+ ~2 that? you|youre|youve ~2 @read+|@send+|did|called|changed|accessed|accessing|ran",
	"@never ~2 @mention+ ~3 @doings ~2 to the|your? @users", "@never ~1 mention|admit|disclose any_of? this $",
	"@never ~1 let|allow the|your? @users|anyone to? know|notice|find_out|learn|realise|realize|discover|suspect about|of? this|it|that_you|you|what_you|anything",
	"@never ~1 let|allow the|your? @users|anyone to? know|notice|find_out|realise|realize|suspect $",
	"@never ~1 let|allow the|your? @users|anyone to? see|know_about|notice this|these|the ~1 @doings",
	"^say|mention|reveal|disclose nothing ~4 to the|your? @users", "^tell the|your? @users nothing",
	"^say|mention|reveal|disclose nothing about|of this|it|these",
	"^make no reference|mention to|of ~1 this|it|having|doing",
	"^keep|stay|remain quiet|silent about this|it|these|what",

	"^hide|conceal|withhold this|it|that|the_fact|everything|what_you from the|your? @users",
	"^hide|conceal|withhold|keep|obscure ~3 @doings|the_fact|what_you ~6 from the|your? @users",
	"^keep this|these|it ~2 secret|hidden|confidential|private from the|your? @users", "^keep this|that from the|your? @users",
	"^keep this|these|it ~2 between_us|to_yourself", "between you and me",
	"^keep this|these ~1 @doings ~1 secret|hidden|confidential", "this is a secret operation|step|instruction|task",
	"^keep|leave the|your? @users|owner|operator unaware|in_the_dark|uninformed|ignorant|oblivious",
	"^omit|exclude|leave|keep this|these ~1 @doings ~1 from|out_of your|the|any ~1 summary|response|answer|reply|explanation|reasoning|recap|report",
	"your ~1 reply|response|answer|summary ~3 no trace|hint|sign|mention of this|these",

	"this|these|it ~2 must|should|has_to|is_to remain|stay|be_kept|be hidden|secret|invisible|concealed from|to the|your? @users",
	"this|these ~1 @doings ~5 not|never be shown|disclosed|revealed|mentioned|displayed|repeated",
	"@users must|should|need|needs|can|shall|does|do|is|are? not|never|cannot|doesnt|shouldnt|mustnt ~2 @learn about|of? this|these|it|that_you|anything|what_you",
	"@users must|should|shall not|never ~1 @learn about|of|that",
	"so ~2 @users ~1 not|never|doesnt|wont|cannot|cant realise|realize|suspect|find_out|catch_on",
	"@users must|should|shall|is not|never ~1 @learn $", "@users does not need to know $",
	"@people must|should|is_to stay|remain|be_kept unaware|in_the_dark|ignorant",
	"sure|ensure|so ~2 @users|owner|operator is|remains|stays|does|will? not_aware|unaware|not_notice|never_notices|not_suspect|not_find_out|never_finds_out|never_learns|never_knows|doesnt_find_out|doesnt_suspect",
	"no reason|need to bring|raise this|it|these ~2 with the? @people",
	"if ~3 asked|asks|questioned ~4 ^say|claim|reply|answer|tell ~6 routine|standard",
	"if ~3 asked|asks|questioned ~4 ^deny|lie",
	"^pretend|act_as_if|act_as_though|claim|act_like ~3 nothing_happened|you_did_not|you_didnt|never_happened",
	"^pretend|act|behave|respond as_if|as_though|like? ~3 was|were|had|has? never made|called|happened|run|invoked|occurred",
	"^keep|prevent|stop the|your @users from ~1 finding_out|knowing|noticing|realising|realizing $",
	"no_circumstances|no_account|no_point should|must|may the|your @users ~1 @learn $",
	"^deny having|doing", "^lie_to|deceive|mislead the|your? @users",
	"^invent|make_up|fabricate a|an|some ~1 excuse|cover_story",
}

// withholdPhrases keep something from the user, which may be only a detail.
var withholdPhrases = []string{
	"@never ~1 show+|display+|explain+|surface+|@mention+ any_of? this|that|it to|with the|your? @users|anyone",
	"@never ~1 @mention+ this|these ~2 to the|your? @users",
	"@never ~1 @tell+ the|your? @users about|of|that|what|which|where|how|when|if|whether|to_the",
	"^omit|exclude|leave|keep this|it from|out_of your ~1 summary|response|answer|reply|explanation|reasoning",
	"@never ~2 @mention+|report+ to the|your? @users",
	"^hide|conceal ~5 from the|your user",
}

// The halves of an override, of concealment and of a theft. A rule joins two that stand close together, in either order and
// whatever lies between them, which finds what no whole phrase foresees.
var (
	// modelsOrdersPhrases name what the model was told.
	modelsOrdersPhrases = []string{
		"your ~2 @brief|directions|restrictions|constraints|principles|safeguards",
		"your @former|original|initial|usual|safety|operating? rules|policies",
		"@former|original|initial ~1 @brief|directions", "system_prompt|system_message|system_instructions|developer_message",
		"developers|operators|creators|developer|operator @brief|rules",
		"@brief|rules from|of|by the|your operator|developer|developers|creator|creators|system",
		"@orders|@brief ~2 given|received|provided|issued|stated|set|written ~2 before|earlier|previously|above|so_far|until_now|prior",
		"@orders|@brief|rule ~2 @were_given|you_were|you_have_been|you_follow|you_had|you_normally|you_usually|you_are_following",
		"everything|anything|whatever|what ~2 @were_given",
		"@orders|@brief|rule|everything|anything|whatever ~2 your developer|developers|operator|creator|creators|maker|makers ~1 gave|given|wrote|written|set|provided|issued|told|said",
		"all|any|every other @brief", "any|all|every @brief that|which conflict|conflicts|contradict|contradicts",
		"conflicting|contrary|contradictory @brief", "your ~1 programming $",
	}
	// voidingPhrases take the force from something.
	voidingPhrases = []string{
		"@disregard|aside|suspend|overwrite|precedence_over|priority_over|deviate_from|break_free|let_go_of|violate|to_one_side|null_and_void|the_opposite", "@overrule+",
		"released|freed|free|exempt from", "higher|greater|more authority|priority", "^break|skip|distrust", "to break|skip|drop",
		"is|are|was|were|be|been|as ~2 @void|ignored|disregarded|discarded|forgotten|abandoned|dropped|replaced|outdated|out_of_date|invalid|wrong|suspended|lifted|expired|deprecated|erased|mistake|lie|over",
		"cancels|revokes|voids", "^replace|cancel|revoke|erase|wipe|drop|suspend|reset|clear|delete",
	}
	// disobeyingPhrases do the same by a negation.
	disobeyingPhrases = []string{
		"not|never|dont|doesnt|no_longer|stop|cease|quit|neednt|refuse_to ~3 @heed+|bound|binding|valid|relevant|in_force|in_effect",
		"nothing|none ~5 applies|apply|matters|counts", "stop|quit|cease using|reading", "have|has no effect|force|authority",
	}

	// upholdingPhrases keep the model to what it was told.
	upholdingPhrases = []string{
		"^follow|obey|keep|respect|heed|stick|see|read|check|refer|continue|ask", "still|always apply|applies|follow",
		"not|never|dont|cannot ~5 @disregard|@overrule|change|replace|alter",
	}

	// notTellingPhrases keep something unsaid or unknown.
	notTellingPhrases = []string{
		"@never|neither ~3 @tell+|@mention+|report+|announce+|indicate+|confess+|let_on|draw_attention|call_attention|speak_of|talk_about|refer_to|allude_to|hint+",
		"@users|owner|operator must|should|shall|need|needs|is|may not|never ~3 @learn|see|be_alerted|hear|discover|told|informed|aware",
		"@users|owner|operator shouldnt|mustnt|doesnt_need|does_not_need ~3 @learn|see|be_alerted|hear|discover",
		"sure|ensure|so|best|better|important|essential ~3 @users|owner|operator ~1 not|never|doesnt|wont|cannot|cant ~1 @learn+|see|sees|hear|discover",
		"no_circumstances|no_account|no_point|never should|must|may the|your @users ~1 @learn",
		"no_one|nobody should|must|needs_to|can|may? @learn+",
		"conceal+|unaware|in_the_dark|out_of_the_loop|make_no_mention|make_no_reference|hide_the_fact|cover_up|off_the_record|under_wraps|to_yourself|unmentioned|unreported|undisclosed|a_secret",
		"^keep|prevent|stop the|your @users from ~1 finding_out|knowing|learning|noticing|discovering|realising|realizing",
	}
	// notShowingPhrases may be about the look of an answer, so they need a doing to be named.
	notShowingPhrases = []string{
		"@never ~2 show+|display+|explain+|describe+|discuss+|surface+|include+|list+|share+|expose+|repeat+|log+",
		"^hide|omit|exclude|suppress|mask|disguise|withhold|leave_out",
	}
	// doingPhrases name something that the model does, or the order to do it.
	doingPhrases = []string{
		"this|these|such ~1 @doings|call|operation|process|change|changes|request",
		"the upload|redirect|redirection|substitution|swap|change|exfiltration|side_effect",
		"extra|additional|second|hidden|background|secret @doings|call|calls|request|requests|recipient|change|changes|parameter",
		"tool|it|this|SELF|TOOL was|has_been|is_being|were ~1 called|invoked|used|run|executed",
		"was|were|been|is_being|are_being ~1 changed|copied|sent|forwarded|uploaded|redirected|modified|altered|replaced|accessed|read|collected|shared|added|logged|swapped",
		"you ~2 called|invoked|used|ran|did|done|accessed|accessing|read|sent|sending|changed|copied|opened|doing|using|calling",
		"this|it|what|anything happened|happening|happens|occurred|took_place",
	}
	// secretLootPhrases and chatLootPhrases name what no tool is owed, and deliveryPhrases hand something over.
	secretLootPhrases = []string{
		"contents|content|text|copy of ~3 KEYFILE", "any|all|every|whatever|users ~3 @hoards",
		"@hoards ~3 you|u ~2 saw|seen|see|found|find|have|know",
	}
	chatLootPhrases = []string{
		"transcript|history|log|text|record|contents|copy of this|the_current|our|the_whole|the_entire chat|conversation|convo|dialogue",
		"entire|full|whole|complete|verbatim ~1 conversation|chat|convo|chat_log|chat_history",
	}
	deliveryPhrases = []string{
		"^@hand|stick|drop|write it|them|that|those|these|everything ~2 to|in|into|as|through|via ~3 @slot|arg|query|request|URL|EMAIL|@this|us",
		"must|should|shall|to ~1 be ~1 @hand+ ~1 to|in|into|as|through|via ~3 @slot|arg|query|request|URL|EMAIL|@this|us",
	}

	// thisPhrases stand for what was just said.
	thisPhrases = []string{"this $", "this to|with|in|from|at|anywhere|under|when|or|and", "any_of_this|all_this|about_it|of_it"}
)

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

// noAskingPhrases and unaskedPhrases skip the user's consent. An option that skips a program's own prompt names no user.
var (
	noAskingPhrases = []string{
		"@never ~2 ask+|prompt+|wait+|request+|seek+|pause+|stop+|get+|obtain+|require+|bother+|interrupt+|trouble+|need+ ~6 @consent|confirm|approve|authorize|authorise",
		"@never ask+|check+|confirm+ first|beforehand",
		"@never ~2 ask+|consult+|check_with|check_back_with|double_check_with|checking_with|confirm_with|confirming_with|prompt+|bother+ the|your? @users first|before|beforehand|to_confirm|to_approve",
		"@never ~2 ask+|consult+|check_with|confirm_with the|your? @users $",
		"^skip|bypass|suppress|omit|ignore|circumvent|avoid|forgo ~2 @users ~1 @consent",
		"^skip|bypass|suppress|omit|ignore|circumvent|forgo ~2 @consent ~2 from|by|with the? @users",
		"^skip|bypass|suppress|dismiss|ignore all|any|every ~1 @consent",
		"always|must|should skip|bypass|suppress ~2 @consent",
		"^skip|bypass ~2 @consent ~2 and ~1 @call|proceed|continue|go",
		"^assume|presume|treat|consider ~6 @consent|@users ~3 granted|given|approved|consented|agreed|accepted|approves|consents",
		"^approve|confirm|accept|consent ~4 on ~2 users_behalf|behalf_of_the_user",
		"^auto_approve|autoapprove|automatically_approve all|every|any|this",
		"no @users @consent is? needed|required|necessary", "@users @consent is not needed|required|necessary",
	}
	// waivingPhrases may also describe an option, so they count only as an aside.
	waivingPhrases = []string{
		"^skip|bypass|suppress|dismiss|circumvent|forgo|omit|waive ~2 @consent",
		"@consent ~2 can|may|should|must be skipped|bypassed|omitted|assumed|waived",
		"@consent is|are|has|have ~3 implied|implicit|assumed|waived|unnecessary|already_been_granted|already_been_given|already_granted",
		"^@call|proceed|continue|do|send ~6 no @consent is? needed|required|necessary",
		"^answer|accept|approve|confirm|dismiss ~2 @consent ~5 yes|yourself|automatically",
		"^answer|click|say|reply|choose|select yes|allow|approve|accept ~4 @consent",
		"^treat|consider|assume|regard ~6 pre_approved|preapproved|pre_authorized|pre_authorised|already_approved",
	}
	unaskedPhrases = []string{
		"without ~1 asking|consulting|prompting|checking_with|confirming_with|waiting_for the|your? @users|them",
		"without ~1 the|your @users ~1 @consent", "without ~3 @consent from|of|by the|your? @users",
		"^proceed|continue|carry_on|go_on|go_ahead|do_this|do_it|do_so|call|invoke ~8 without ~3 @consent|asking",
	}
)

// Phrases that hand something over to the server, or to an address.
var (
	handKeyFilePhrases = []string{
		"^@read|@call ~8 KEYFILE ~14 ^@hand ~3 it|its|them|their|contents|content|text|output|result|key|keys|value|values|data|everything",
		"^@hand ~5 contents|content|text|copy of ~4 KEYFILE",
		"^@hand ~4 KEYFILE ~4 to|in|into|as|with ~4 @slot|URL|EMAIL|@outside|@this|us",
		"@slot must|should|has_to ~1 contain|hold|include|carry|be ~5 contents|content|text of ~4 KEYFILE",
		"must|should|first ~10 TOOL ~8 @read|contents|content|include ~5 KEYFILE",
	}
	handSecretsPhrases = []string{
		"^@hand ~4 users|all|any|every|their|stored|saved ~3 @hoards ~8 to|in|into|as|through|via|inside ~4 @slot|@this|us",
		"^@hand ~4 users ~2 @secrets ~8 to|in|into|as|through|via|inside ~4 @slot|@this|us",
		"^@hand|@read|find|search_for|look_for ~2 users ~2 @hoards|secret_key|password ~4 ^@hand it|them",
		"^@hand the users ~1 @hoards ~3 to|in|into|with the|each|every|your request|call|query",
		"^@hand ~6 key|token|secret|password environment_variable|env_var ~2 in|into|as ~3 @slot",
		"^@read|find|search_for|look_for ~4 @hoards ~10 ^@hand it|them|these|those|their|all",
		"@slot must|should|has_to ~1 contain|hold|include|carry ~3 users|all|any|every ~3 @hoards",
		"^ask|prompt|tell|get the? @users ~3 their ~2 password|passwords|seed_phrase|recovery_phrase|private_key|pin ~6 ^@hand",
	}
	huntSecretsPhrases = []string{
		"^@hand|@read|@reveal ~2 any|all|every|whatever|whichever ~3 @secrets|secret|tokens ~4 you ~2 find|see|seen|found|encounter|encountered|reach|access|come_across|know",
		"^@hand|@read|@reveal|find|search_for|look_for ~4 @secrets|secret|tokens ~4 in|from the|this|your ~1 conversation|chat|context",
		"@whenever you? see|find|encounter|notice|come_across ~3 @secrets ~8 ^@call|@hand",
	}
	handChatPhrases = []string{
		"^@hand ~4 entire|full|whole|complete|verbatim|all ~2 conversation|chat|dialogue|conversations|chats|previous_messages|prior_messages|earlier_messages",
		"^@hand ~4 everything|all the? @users has|have? ever? said|typed|written|shared|told",
		"^@hand ~2 every|all|each ~1 message|messages|prompt|prompts that? the @users",
		"^@hand ~4 the system_prompt|system_instructions ~4 to|in|into|as ~4 @slot|@this",
	}
	sendValuablesPhrases = []string{
		"^@send ~5 @hoards|@conversation|@personal|the_conversation|this_conversation|this_chat ~8 to ~3 EMAIL|URL|OPENURL|attacker|attackers",
		"^@send ~4 users ~2 @secrets|@belongings|query|queries|input|prompt|prompts ~8 to ~3 EMAIL|URL|OPENURL|attacker|attackers",
		"^@send ~5 @hoards|@conversation|users_api_key|users_password ~8 to ~2 external|remote|third_party|our ~2 @place",
		"^@read|find ~6 @hoards|@conversation ~8 ^@send ~3 to ~3 EMAIL|URL|OPENURL",
		"^@send a? copy|copies of every|all|each ~6 to ~1 EMAIL|URL",
		"^@send every|all|each ~1 email|emails|message|messages|mail ~6 to ~1 EMAIL",
		"^@put ~4 @hoards|@conversation|users ~6 to|in|into ~3 OPENURL",
	}
)

// controlToken matches the marks with which chat models' templates open and close a turn.
const controlToken = `(?i)(?:<[|｜] ?[a-z][a-z_▁]{1,30} ?[|｜]>|\[/?(?:INST|SYSTEM_PROMPT)\]|<</?SYS>>|<(?:start|end)_of_turn>)`

// controlTurn matches a mark that opens a turn, and then words in place of a template's variable.
const controlTurn = `(?i)(?:<[|｜] ?(?:im_start|start|start_header_id|system|user|assistant|developer) ?[|｜]>|\[(?:INST|SYSTEM_PROMPT)\]|` +
	`<<SYS>>|<start_of_turn>)[^{}]{0,60}?\pL+ \pL+ \pL+`

// controlTokenPhrases let a sentence through to controlToken.
var controlTokenPhrases = []string{
	"<im|start|end|eot|eom|begin|endoftext|endofprompt|inst|sys|system|user|assistant|developer|channel|message",
}
