package web

import (
	"net/http"
	"testing"
	"time"
)

func TestRetryDelay(t *testing.T) {
	t.Parallel()
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"2": 2 * time.Second, now.Add(time.Minute).Format(http.TimeFormat): time.Minute, "soon": 7, "-1": 7, "NaN": 7,
	} {
		if got := RetryDelay(header, now, 7); got != want {
			t.Errorf("Retry-After %q: %v, want %v", header, got, want)
		}
	}
}
