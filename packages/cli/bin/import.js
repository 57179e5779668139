// The bundle is compiled ahead of time, as a script that cannot call import() itself.
module.exports = (url) => import(url);
