package traffic

import "slices"

// Traefik's ingress-nginx provider gives an alias only to the oldest Ingress that names it. The alias is part
// of the text of that Ingress's rules, so it also raises their priority on the Ingress's own hosts.

const contestedAlias = "Traefik gives an alias to the oldest Ingress that names it, " +
	"and the files do not tell which that is"

// aliasOwners returns the Ingress that gets each alias, or nil where several name it and none has an age.
func aliasOwners(members []*member, isRuleHost map[string]bool) map[string]*member {
	claimants := map[string][]*member{}
	for _, m := range members {
		if m.isNginxCanary() {
			continue
		}
		for _, alias := range m.nginxAliases(isRuleHost) {
			claimants[alias] = append(claimants[alias], m)
		}
	}
	owners := map[string]*member{}
	for alias, all := range claimants {
		oldest := slices.MinFunc(all, olderFirst)
		if oldest.Route.Created != "" || len(slices.Compact(all)) == 1 {
			owners[alias] = oldest
		}
	}
	return owners
}

// sortAliases returns those of some aliases that the member gets, and those that it may get.
func (m *member) sortAliases(aliases []string, owners map[string]*member) (own, contested []string) {
	for _, alias := range aliases {
		switch owners[alias] {
		case m:
			own = append(own, alias)
		case nil:
			contested = append(contested, alias)
		}
	}
	return own, contested
}

// forContestedAlias returns a copy of the rule that may take the requests for an alias.
func (r *Rule) forContestedAlias(alias string) *Rule {
	copied := r.forHost(alias)
	copied.addTest(func(*Request) fit { return maybe(contestedAlias) })
	return copied
}

// outranksOnlyByAlias reports whether the rule may lose to another if it does not get its contested aliases.
func (r *Rule) outranksOnlyByAlias(loser *Rule) bool {
	return r.contestedPriority > 0 && r.Source != loser.Source && r.rank[0] == loser.rank[0] &&
		r.rank[1]-r.contestedPriority <= loser.rank[1]
}
