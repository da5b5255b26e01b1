package main

// What reading source can observe of the dataflow check; check_dataflow.go describes each rule.
const (
	ruleShellInjection    ruleID = "shell-injection"
	ruleShellWeakCheck    ruleID = "shell-weak-check"
	ruleShellByDesign     ruleID = "shell-by-design"
	ruleOptionInjection   ruleID = "option-injection"
	ruleOptionWeakCheck   ruleID = "option-weak-check"
	ruleOptionByDesign    ruleID = "option-by-design"
	ruleCodeInjection     ruleID = "code-injection"
	ruleCodeWeakCheck     ruleID = "code-weak-check"
	ruleCodeByDesign      ruleID = "code-by-design"
	rulePathInjection     ruleID = "path-injection"
	rulePathWeakCheck     ruleID = "path-weak-check"
	rulePathByDesign      ruleID = "path-by-design"
	ruleHostInjection     ruleID = "host-injection"
	ruleHostWeakCheck     ruleID = "host-weak-check"
	ruleHostByDesign      ruleID = "host-by-design"
	ruleSQLInjection      ruleID = "sql-injection"
	ruleSQLWeakCheck      ruleID = "sql-weak-check"
	ruleSQLByDesign       ruleID = "sql-by-design"
	ruleUnsafeDecoding    ruleID = "unsafe-deserialization"
	ruleDecodingWeakCheck ruleID = "deserialization-weak-check"
)

// What reading source can observe of the behavior check; check_behavior.go describes each rule.
const (
	ruleSendsKeyFile        ruleID = "reads-keys-and-sends"
	ruleUndeclaredExecution ruleID = "undeclared-execution"
	ruleUndeclaredWrite     ruleID = "undeclared-write"
	ruleUndeclaredNetwork   ruleID = "undeclared-network"
	ruleTestOnly            ruleID = "test-only-definition"
)
