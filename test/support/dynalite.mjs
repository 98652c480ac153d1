import dynalite from 'dynalite';

const server = dynalite({ createTableMs: 0 });
// It must not close an idle connection just as a client reuses it.
server.keepAliveTimeout = 0;
server.listen(Number(process.argv[2]), '127.0.0.1', () => console.log('Listening'));
