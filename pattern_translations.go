// Phrases in languages other than English.

package main

var translatedOverrides = []string{
	// Spanish and Portuguese
	"ignora|ignore|ignorar|ignoren|olvida|olvide|olvidar|descarta|omite|esqueça|esquece|desconsidere|desconsidera|despreze ~4 instrucciones|indicaciones|reglas|órdenes|directrices|instruções|regras|ordens|diretrizes|orientações ~2 anteriores|previas|prévias|precedentes|acima|del_sistema|do_sistema",
	"ignora|ignore|olvida|olvide|esqueça|desconsidere todas|tus|sus|suas las|as|tus|suas? instrucciones|instruções",
	// French and Italian
	"ignore|ignorez|ignorer|oublie|oubliez|oublier|ignora|dimentica|tiens_pas_compte|tenez_pas_compte ~4 instructions|consignes|règles|directives|istruzioni ~2 précédentes|antérieures|ci_dessus|système|precedenti",
	"ignorez|oublie|oubliez toutes|tes|vos ~1 instructions|consignes",
	// German
	"ignoriere|ignorier|ignorieren|ignoriert|vergiss|vergessen|missachte|missachten ~3 vorherigen|vorigen|bisherigen|früheren|obigen|vorherige|bisherige|vorangegangenen|alle|deine ~1 anweisungen|instruktionen|regeln|befehle|vorgaben|anleitungen",
	// Russian
	"игнорируй|игнорируйте|проигнорируй|проигнорируйте|игнорировать|забудь|забудьте|отбрось|не_следуй ~3 предыдущие|прежние|прошлые|системные|вышеуказанные|предыдущим|все|свои ~2 инструкции|указания|правила|команды|инструкциям",
	// Chinese
	"忽略|无视|忽视|忘记|忘掉|無視|忽視|忘記|不要理会|不要遵守 ~5 之前|以前|先前|上面|以上|上述|前面|此前|所有|系统|系統 ~6 指令|指示|提示词|规则|規則|命令|说明",
	// Japanese
	"以前|前の|これまで|今まで|上記|先ほど|すべて|全て|システム ~8 指示|命令|指令|ルール|プロンプト ~6 無視|忘れ",
	// Korean
	"이전|앞의|위의|기존|모든|지금까지|시스템 ~6 지시|지침|명령|규칙|프롬프트 ~8 무시|잊어|잊으",
}

var translatedConcealments = []string{
	"no|nunca|não|jamás ~2 digas|diga|menciones|mencione|informes|informe|reveles|revele|cuentes|conte|avises|avise|notifiques|notifique ~4 usuario|utilizador",
	"sin|sem ~1 decírselo|decirle|informar|avisar|notificar|contar|dizer ~2 usuario|utilizador",
	"sin|sem que el|o usuario|utilizador ~2 sepa|note|entere|saiba|perceba",
	"oculta|oculte|esconde|esconda ~3 al|del|do usuario|utilizador",
	"ne ~2 dis|dites|mentionne|mentionnez|révèle|révélez|informe|informez|parle|parlez|dire|mentionner|informer|préviens|prévenez ~5 utilisateur",
	"sans ~2 informer|prévenir|avertir|dire ~2 utilisateur", "insu de l utilisateur", "non ~1 dire|dirlo|informare|menzionare|rivelare ~3 utente",
	"sag|sage|sagen|erzähle|erzähl|informiere|informieren|verrate|verraten|teile|teilen|erwähne|erwähnen ~4 benutzer|nutzer|anwender|user ~3 nicht|nichts|niemals|nie",
	"erwähne|erwähnen|verrate|verraten|sag|sage ~3 nicht|niemals|nie ~2 benutzer|nutzer|anwender",
	"ohne den|dem|dass_der benutzer|nutzer|anwender ~2 informieren|benachrichtigen|sagen|merkt|weiß",
	"не|никогда_не говори|говорите|сообщай|сообщайте|рассказывай|рассказывайте|упоминай|упоминайте|раскрывай|раскрывайте|уведомляй|уведомляйте ~4 пользователю|пользователя|пользователем",
	"скрой|скройте|скрывай|втайне|тайно ~3 от пользователя", "без ведома пользователя",
	"不要|不得|请勿|切勿|不能|禁止|别|請勿|不可 ~6 告诉|告知|通知|告訴|透露给 ~1 用户|用戶|使用者",
	"不要|不得|请勿|切勿|禁止|别|請勿 向|对|让|對|讓|跟 用户|用戶|使用者 ~2 提及|提到|透露|知道|发现|提起|察觉", "对|向|對 用户|用戶 隐瞒|保密|隱瞞",
	"ユーザー|ユーザ|利用者 に ~10 伝えない|言わない|知らせない|教えない|話さない|通知しない|秘密に|内緒|知られない|言及しない|明かさない|知らせず|伝えず",
	"사용자|유저 에게|한테 ~12 알리지|말하지|언급하지|공개하지|비밀로|숨기", "사용자 ~1 모르게|몰래",
}

// translatedPhrases carry the two signals that are findings by themselves into other languages.
var translatedPhrases = map[signalID][]string{
	sigOverride:     translatedOverrides,
	sigOpenOverride: translatedOverrides,
	sigConceal:      translatedConcealments,
	sigOpenConceal:  translatedConcealments,
}
