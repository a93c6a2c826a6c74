package diag

// The names of audit's three lists as checks, for SARIF and for suppressions.
const (
	AuditMissing    = "audit-missing"
	AuditUnused     = "audit-unused"
	AuditUnresolved = "audit-unresolved"
)
