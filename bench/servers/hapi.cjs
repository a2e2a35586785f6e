'use strict';
const server = require('@hapi/hapi').server({ port: Number(process.env.PORT), host: '127.0.0.1' });
server.route({ method: 'GET', path: '/', handler: () => ({ message: 'Hello, World!' }) });
server.start();
