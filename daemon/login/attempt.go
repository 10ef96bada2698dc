package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"contextd/daemon/config"
	"contextd/gateway/remote"
)

// attemptTimeout is how long a person has to finish in the browser.
const attemptTimeout = 10 * time.Minute

// attempt is one login in the browser.
type attempt struct {
	abandon context.CancelCauseFunc
	done    chan struct{}
	err     error
}

// Begin starts a login in place of any that is under way, and returns the page
// for a person to open. If it succeeds, succeeded is called before Wait returns.
func (s *Store) Begin(ctx context.Context, server config.Server, succeeded func()) (string, error) {
	for name := range server.Headers {
		if http.CanonicalHeaderKey(name) == "Authorization" {
			return "", fmt.Errorf(`%s has an Authorization value under "headers": remove it to log in instead`, server.Name)
		}
	}
	flow, abandon := context.WithCancelCause(context.Background())
	attempt := &attempt{abandon: abandon, done: make(chan struct{})}
	s.mu.Lock()
	previous := s.attempts[entryKey(server.Project, server.Name)]
	s.attempts[entryKey(server.Project, server.Name)] = attempt
	s.mu.Unlock()
	if previous != nil {
		previous.abandon(errors.New("another login to this server was started"))
		<-previous.done // it may hold the port
	}

	page := make(chan string, 1)
	go func() {
		defer close(attempt.done)
		defer abandon(nil)
		flow, cancel := context.WithTimeoutCause(flow, attemptTimeout, errors.New("the login was not finished within ten minutes"))
		defer cancel()
		back, err := listenForRedirect(server.OAuth.RedirectURI, page)
		if err != nil {
			attempt.err = err
			return
		}
		if attempt.err = s.Account(server).authorize(flow, server, back); attempt.err == nil {
			succeeded()
		}
		back.finish(server.Name, attempt.err)
	}()
	select {
	case address := <-page:
		return address, nil
	case <-attempt.done:
		return "", attempt.err
	case <-ctx.Done():
		abandon(ctx.Err())
		return "", ctx.Err()
	}
}

// Wait returns the outcome of an entry's latest login.
func (s *Store) Wait(ctx context.Context, server config.Server) error {
	s.mu.Lock()
	attempt := s.attempts[entryKey(server.Project, server.Name)]
	s.mu.Unlock()
	if attempt == nil {
		return errors.New("no login has been started")
	}
	select {
	case <-attempt.done:
		return attempt.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// authorize runs the SDK's flow, from discovery to the first token, and saves it.
func (a *Account) authorize(ctx context.Context, server config.Server, back *redirect) error {
	challenge, client, err := a.challenge(ctx, server)
	if err != nil {
		return err
	}
	defer challenge.Body.Close()
	defer client.CloseIdleConnections()
	// A server that also serves strangers may have metadata all the same, but the
	// SDK looks for it only after a 401.
	asked := challenge.StatusCode == http.StatusUnauthorized
	challenge.StatusCode = http.StatusUnauthorized
	a.mu.Lock()
	lacking := a.lacking
	a.mu.Unlock()

	g := &grant{Server: server.Name}
	settings := &auth.AuthorizationCodeHandlerConfig{
		Client:                   client,
		RedirectURL:              back.url,
		AuthorizationCodeFetcher: back.fetchCode,
		RequestRefreshToken:      true,
		AcceptUnadvertisedIss:    true,
		ScopeFilter: func(suggested []string) []string {
			if len(server.OAuth.Scopes) > 0 {
				suggested = server.OAuth.Scopes
			}
			return union(suggested, lacking)
		},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			g.TokenURL, g.AuthStyle, g.ClientID, g.Scopes = c.Endpoint.TokenURL, c.Endpoint.AuthStyle, c.ClientID, c.Scopes
			if server.OAuth.ClientID == "" {
				g.ClientSecret = c.ClientSecret
			}
			g.take(token)
			return oauth2.StaticTokenSource(token), nil
		},
	}
	identify(settings, server.OAuth)
	handler, err := auth.NewAuthorizationCodeHandler(settings)
	if err != nil {
		return err
	}
	if err := handler.Authorize(ctx, &http.Request{URL: resource(ctx, server, challenge, client)}, challenge); err != nil {
		if !asked && !back.opened.Load() {
			return fmt.Errorf("%s did not ask for a login, and offers none: %w", server.Name, withoutBody(err))
		}
		return explain(cmp.Or(context.Cause(ctx), withoutBody(err)), server, back)
	}
	g.Resource = back.resource

	a.mu.Lock()
	defer a.mu.Unlock()
	a.grant = g
	return a.save()
}

// explain adds the likely remedy to a failure that came before the browser's turn.
func explain(err error, server config.Server, back *redirect) error {
	if server.OAuth.ClientID == "" && !back.opened.Load() {
		return fmt.Errorf(`%w (if the server does not register clients itself, set "oauth": {"clientId": …}; if it takes an API key, set "headers")`, err)
	}
	return err
}

func identify(settings *auth.AuthorizationCodeHandlerConfig, o config.OAuth) {
	if o.ClientID == "" {
		settings.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName:              "contextd",
			RedirectURIs:            []string{settings.RedirectURL},
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			ResponseTypes:           []string{"code"},
			TokenEndpointAuthMethod: "none",
		}}
		return
	}
	settings.PreregisteredClient = &oauthex.ClientCredentials{ClientID: o.ClientID}
	if o.ClientSecret != "" {
		settings.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: o.ClientSecret}
	}
}

// challenge returns the server's answer to a request without a token, and the
// client with which to follow where it points.
func (a *Account) challenge(ctx context.Context, server config.Server) (*http.Response, *http.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var internal atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) {
		peer, err := netip.ParseAddrPort(c.Conn.RemoteAddr().String())
		internal.Store(err == nil && isInternal(peer.Addr()))
	}})
	resp, err := remote.Challenge(ctx, remote.Options{URL: server.URL, Headers: server.Headers, Transport: a.transport})
	if err != nil {
		return nil, nil, err
	}
	transport := a.transport.Clone()
	if !internal.Load() {
		// The SDK then does the dialling, and refuses private addresses: a public
		// server has no business sending us into the user's network.
		transport.DialContext = nil
	}
	return resp, &http.Client{Transport: transport, Timeout: requestTimeout}, nil
}

func isInternal(ip netip.Addr) bool {
	// The shared range is where VPNs such as Tailscale put their hosts.
	return ip.IsLoopback() || ip.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip)
}

// resource returns the URL for which to ask a token. It leaves out the query,
// which may hold a key, unless the server's metadata counts that as its name.
func resource(ctx context.Context, server config.Server, challenge *http.Response, client *http.Client) *url.URL {
	u, _ := url.Parse(server.URL) // the challenge was fetched from it
	u.User, u.Fragment = nil, ""
	challenges, _ := oauthex.ParseWWWAuthenticate(challenge.Header.Values("WWW-Authenticate")) // the SDK reports a bad one
	for _, c := range challenges {
		if at := c.Params["resource_metadata"]; at != "" && u.RawQuery != "" {
			if _, err := oauthex.GetProtectedResourceMetadata(ctx, at, u.String(), client); err == nil {
				return u
			}
		}
	}
	u.RawQuery = ""
	return u
}
