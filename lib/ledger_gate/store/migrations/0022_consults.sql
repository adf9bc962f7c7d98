CREATE INDEX decisions_consulted ON decisions (id) WHERE rule = 'consult';
