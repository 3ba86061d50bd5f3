CREATE TABLE "order".starts (number serial PRIMARY KEY, role text NOT NULL);
INSERT INTO "order".starts (role) VALUES ('nobody');
