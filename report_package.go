package main

// describeSupplyChain says, a line each, which archives were read and which advisories they were compared with.
func describeSupplyChain(s *snapshot) []string {
	var lines []string
	if s.origin != nil {
		for _, archive := range s.origin.Archives {
			state := "not verified"
			if archive.Verified {
				state = "verified with " + s.origin.Registry
			}
			lines = append(lines, "archive: "+forPeople(archive.File, 120)+", "+state, "digest: "+archive.Digest)
		}
	}
	if s.advisories != nil {
		lines = append(lines, "advisories: "+s.advisories.String())
	} else if s.transport.isCode() {
		lines = append(lines, "advisories: none looked up (they need dependencies, and -osv-db PATH or -osv-online)")
	}
	return lines
}
