# ExecStart names no directory: systemd looks in /usr/local/bin and /usr/bin. The service's user is dynamic.
install(FILES ppd.service ppd.socket DESTINATION lib/systemd/system)
install(FILES user/ppd.service ppd.socket DESTINATION lib/systemd/user)
