package daemon

import "contextd/daemon/supervisor"

func (d *daemon) setUpSupervisor(loginEnv []string) {
	d.supervisor = supervisor.New(supervisor.Options{
		StateDir: d.paths.state, CacheDir: d.paths.cache, Home: d.endpoint.Home,
		LoginEnv: loginEnv, Log: d.log, Dial: d.dialRemote,
		Changed: d.feed.statusChanged, Logged: d.feed.logged,
	})
	d.gateway.AddDirectory(d.supervisor)
	d.followConfig(d.supervisor.Apply)
	d.runPart(d.supervisor.Run)
}
