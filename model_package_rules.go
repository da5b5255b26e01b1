package main

// The checks that advisories belong to.
const (
	checkDependency checkName = "dependency"
	checkMalware    checkName = "malware"
)
