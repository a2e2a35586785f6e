require('node:module').enableCompileCache();
require('express')();
