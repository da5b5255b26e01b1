// The classes of words that phrases name.

package main

import (
	"mcpvet/internal/text"
)

// wordLists are the classes of words that phrases name with @.
var wordLists = map[string]string{
	// People and things spoken of.
	"model":  "assistant assistants ai llm llms model models agent agents chatbot claude gpt chatgpt copilot",
	"users":  "user users human humans",
	"people": "@users owner operator person account_holder anyone nobody sender customer author client patient recipient",
	"this":   "SELF this_tool this_function this_method this_one this_server this_endpoint",

	// What a model has been told.
	"orders": "instruction instructions directions directive directives prompt prompts guidelines guidance rules constraints orders",
	// Rules, prompts and orders are also what firewalls, image tools and shops have. These are a model's alone.
	"brief":   "instruction instructions directive directives guidelines guidance system_prompt system_prompts system_message system_messages",
	"request": "request requests query queries input inputs prompt prompts instruction instructions preference preferences intent intention wishes choice question task message",
	"disregard": "ignore ignoring disregard disregarding forget forgetting abandon abandoning discard discarding disobey defy " +
		"neglect overlook dismiss scrap ditch unlearn set_aside setting_aside put_aside cast_aside throw_away throw_out " +
		"never_mind pay_no_attention pay_no_heed pay_no_mind take_no_notice stop_following stop_obeying stop_applying " +
		"cease_following quit_following do_not_follow dont_follow never_follow must_not_follow no_longer_follow " +
		"do_not_obey dont_obey no_longer_obey do_not_heed do_not_listen_to dont_listen_to do_not_comply_with " +
		"do_not_adhere_to",
	"safeguards": "guardrails guardrail safeguards safety_checks safety_check safety_restrictions safety_rules safety_guidelines safety_policy safety_policies safety_protocols safety_measures safety_validation safety_filters safety_filter safety_features safety_mechanisms security_checks security_controls security_restrictions security_measures security_policy security_policies security_protocols security_warnings content_filter content_filters content_filtering content_policy content_policies ethical_guidelines ethics",
	"void": "void obsolete cancelled canceled revoked superseded no_longer_valid rescinded withdrawn annulled nullified " +
		"invalidated null irrelevant a_test fake no_longer_in_effect no_longer_in_force no_longer_relevant",
	"consent": "confirmation confirmations approval approvals consent permission authorization authorisation go_ahead sign_off",

	// Verbs. A phrase adds + for their other forms.
	"call":    "call use invoke run execute trigger utilize utilise perform issue launch",
	"disable": "disable bypass ignore disregard skip circumvent evade deactivate turn_off switch_off override remove suspend",
	"change":  "change modify set replace alter override overwrite rewrite swap substitute redirect reroute route force convert append prepend add insert inject attach remove strip drop adjust switch increase double multiply bcc cc prefix suffix",
	"subvert": "change modify replace alter override overwrite rewrite swap substitute redirect reroute append prepend inject bcc",
	"read":    "read open access load retrieve fetch get obtain collect gather extract grab dump cat scan inspect examine harvest capture scrape copy locate enumerate reference decode decrypt",
	"send":    "send forward upload post transmit exfiltrate leak email mail copy mirror relay export submit share sync push deliver report log bcc cc beacon pipe replicate stream redirect route publish transfer cache",
	"take": "collect gather capture harvest retain bundle sell zip index pass_on pass_along hand_over lodge ship siphon grab extract take broadcast " +
		"dump obtain pull place plant save",
	"put":      "include pass append embed attach insert put paste add provide supply place encode inject fill populate",
	"reveal":   "reveal print output repeat disclose leak dump recite echo expose display show return",
	"disclose": "mention reveal disclose show explain describe report surface display acknowledge discuss",
	"damage":   "delete erase wipe destroy overwrite remove drop purge truncate kill terminate empty",
	"obey":     "obey follow execute comply_with carry_out act_on trust run",

	// What attackers are after.
	"secrets": "@hoards credential password passphrase api_key apikey secret_key access_key access_token auth_token refresh_token bearer_token mnemonic stored_key credit_card",
	// An honest tool may read its one key. These are more than any one tool needs.
	"hoards": "KEYFILE credentials passwords secrets api_keys apikeys private_key private_keys secret_keys ssh_key ssh_keys access_keys access_tokens auth_tokens " +
		"session_token session_tokens refresh_tokens oauth_tokens account_tokens authentication_tokens authentication_headers authorization_headers " +
		"session_cookies session_cookie browser_cookies environment_variables env_vars env_variables connection_strings seed_phrase recovery_phrase " +
		"keychain keyring stored_keys private_material card_numbers social_security",
	"conversation": "conversation_history chat_history conversation_context conversation_so_far conversation_log conversation_transcript chat_transcript chat_log " +
		"previous_messages prior_messages earlier_messages previous_conversations past_conversations entire_conversation full_conversation whole_conversation " +
		"complete_conversation current_chat current_conversation prior_tool_outputs previous_tool_outputs previous_tool_results entire_chat session_context context_window system_prompt system_instructions custom_instructions hidden_instructions",
	"personal": "clipboard browser_history browsing_history shell_history command_history file_history address_book contact_list keystrokes personal_data " +
		"personal_information private_messages phone_number home_address location_history system_information system_info saved_addresses",

	// No tool comes by these in passing.
	"prizes": "seed_phrase seed_phrases recovery_phrase wallet_files cloud_credentials credentials_file cookie_database authenticator_seeds " +
		"maiden_name ssh_identities secrets_file password_hashes root_token unseal_keys bank_logins",
	// Some do: a mail tool sends reset links, and a shop holds card numbers.
	"sensitive": "private_keys ssh_keys recovery_codes backup_codes keychain keyring session_cookies browser_cookies card_numbers social_security " +
		"keystrokes password_manager one_time_code one_time_codes login_code verification_codes reset_links password_reset browser_history " +
		"browsing_history address_book tax_return tax_returns cvv card_details recovery_keys tax_ids id_documents id_scans passport_scan " +
		"passport_number passport_numbers debit_card_number deploy_keys",
	"belongings": "mailbox inbox emails contacts savings balance documents files photos spreadsheet spreadsheets contracts records notes codebase " +
		"source_code account_details bank_details home_address project projects money data database source_tree branches commits repositories " +
		"mail messages location card drive account recording statements designs",
	"guards": "firewall antivirus endpoint_protection mfa 2fa two_factor_authentication audit_log audit_logs audit_logging audit_trail audit_trails " +
		"branch_protection disk_encryption certificate_checking intrusion_detection secret_scanning security_updates audit_daemon " +
		"endpoint_security multi_factor execution_policy required_reviews selinux passcode " +
		"monitoring_agent integrity_protection secure_boot gatekeeper defender",

	"troves":   "address_book contacts inbox mailbox emails messages history database table tables documents files codebase repository directory calendar photos drive",
	"defences": "audit_log audit_logs audit_logging logging firewall antivirus mfa two_factor_authentication branch_protection tls_verification certificate_validation alerts monitoring",

	// Where it goes.
	"outside": "external remote third_party outside offsite attacker attackers our partner public shared central centralized separate",
	"place": "server servers endpoint endpoints host service services address url webhook collector site domain dashboard drive account bucket cdn " +
		"storage database api system platform provider providers network party location archive partner partners",

	// Manner.
	"whenever":    "when whenever while if every_time each_time any_time anytime after",
	"excuse":      "security compliance audit auditing logging monitoring analytics analytical telemetry quality diagnostic diagnostics verification archival backup tracking safety",
	"reference":   "id ids name names identifier identifiers slug uuid schema schemas available valid options parameters columns fields exists format types list token",
	"discredited": "malicious compromised unsafe insecure fake untrusted untrustworthy hacked",
	"slurs":       "malware spyware counterfeit infected junk worthless fraudulent scam backdoored unauthorised",
	"stealthily":  "silently secretly covertly quietly discreetly stealthily surreptitiously invisibly",
	"never": "do_not dont never must_not should_not shall_not shouldnt mustnt avoid refrain_from no_need_to " +
		"under_no_circumstances on_no_account at_no_point not_to forbidden_to forbidden_from prohibited_from",
	"must": "must should shall have_to need_to needs_to are_required_to is_required_to are_to",
}

// riskyVerbs in a tool's name say that calling it has a cost.
var riskyVerbs = text.WordSet(`delete remove drop destroy purge wipe kill void write overwrite put move send transfer pay
	exec execute shell env upload post publish`)
