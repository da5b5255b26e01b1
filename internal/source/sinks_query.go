// This file recognises database queries among the calls that only share their names.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/text"
)

var (
	queryText = text.LazyRegexp(`(?is)^([\s(\x{fffd}]|--[^\n]*\n|/\*.*?\*/)*` +
		`(select\s|(insert|replace|merge)\s+(into|or|ignore)\s|update\s.*\sset\s|delete\s+from\s|` +
		`(create|drop|alter|truncate)\s+\w|with\s.*\bselect\s|` +
		`(use|describe|desc|show|explain|pragma|grant|call|analyze|switch)\s)`)
	changingSQL   = text.LazyRegexp(`(?i)^\s*(insert|update|delete|drop|alter|truncate)\s`)
	databaseWords = text.WordSet(`db database cursor cur conn connection pool sql sqlite sqlite3 sqlx rusqlite
		pg pgx postgres psycopg psycopg2 asyncpg mysql mysql2 pymysql mssql duckdb knex sequelize prisma jdbc
		statement stmt tx sqlalchemy gorm`)
)

func looksLikeQuery(v *value) bool {
	const maxStartLength = 2_000
	return slices.ContainsFunc(v.alternatives(), func(alt *value) bool {
		return alt.kind == kindText && queryText().MatchString(alt.text[:min(len(alt.text), maxStartLength)])
	})
}

// statementMethods are methods of both connections and prepared statements. On the latter they take bound values, not
// SQL.
var statementMethods = text.WordSet("get Get all run each update")

// watchQuery reports a query only if the text looks like SQL or the receiver like a database: names such as run and
// query are too common to go by.
func (in *interpreter) watchQuery(c *invocation, query *value) {
	if query.kind == kindObject {
		query = union(in.attribute(query, "text", "sql", "query"), in.unknown)
	}
	taints := query.allTaints()
	if query.kind == kindText && changingSQL().MatchString(query.text) {
		in.noteAction(c, actionChange, "")
	}
	if len(taints) == 0 || query.kind == kindList {
		return
	}
	takesValues := statementMethods[c.name] ||
		c.receiver.comesFrom(func(name string) bool { return strings.HasPrefix(strings.ToLower(name), "prepare") })
	namesDatabase := func(name string) bool { return text.AnyIn(text.NameWords(name), databaseWords) }
	isSQL := c.receiver.comesFrom(namesDatabase) || slices.Contains(text.NameWords(taints[0].origin.name), "sql")
	if looksLikeQuery(query) || !takesValues && isSQL {
		in.recordQueryFlow(c, query)
	}
}

// recordQueryFlow reports a query once, however many layers it is handed down through.
func (in *interpreter) recordQueryFlow(c *invocation, query *value) {
	in.recordFlow(c, dangerSQL, query)
	if i := slices.IndexFunc(c.args, func(a arg) bool { return a.value == query }); i >= 0 {
		c.args = slices.Clone(c.args)
		c.args[i].value = query.marked(dangerSQL.sanitized())
	}
}

var queryVerbs = text.WordSet("query execute exec sql")

// watchLocalCall looks at a call of the tree's own function. SQL is reported where it is built and handed to the
// server's database layer, since that is where it must be fixed.
func (in *interpreter) watchLocalCall(c *invocation) {
	if in.flow == nil {
		return
	}
	in.assumeCheckByName(c)
	for _, a := range c.args {
		isBuilt := c.receiver != nil && a.value.alternative(kindText) != nil && len(a.value.allTaints()) > 0
		if isBuilt && text.AnyIn(text.NameWords(c.name), queryVerbs) && looksLikeQuery(a.value) {
			in.recordQueryFlow(c, a.value)
		}
	}
}
